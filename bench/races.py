#!/usr/bin/python3
"""Times --check-races against a plain run and against Oclgrind, on the kernels of speed.cl.

Usage: /usr/bin/python3 bench/races.py [--igcdbg PROGRAM] [--scale N] [--repeats N]
A time is that of the fastest launch, from its enqueue to its end. Any report is an error.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from speed_kernels import PROBLEMS

HERE = Path(__file__).resolve().parent
MOST_SLOWDOWN = 10


def measure(tool: list[str], repeats: int, scale: int, name: str) -> float:
    problem = f"{name}:{scale}"
    command = [*tool, sys.executable, str(HERE / "speed_kernels.py"), str(repeats), problem]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode != 0 or "igcdbg:" in finished.stderr:
        sys.exit(f"{' '.join(command)} failed:\n{finished.stderr}")
    return float(json.loads(finished.stdout)[problem])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--igcdbg", default=str(HERE.parent / "build" / "igcdbg"))
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=15)
    options = parser.parse_args()
    print(f"Milliseconds, with {len(os.sched_getaffinity(0))} processors\n")
    print("| Kernel | Plain | `--jobs 1` | `--check-races` | Times plain | Oclgrind | Times ours |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    missed = []
    for name in PROBLEMS:
        plain, serial, checked = (
            1000 * measure([options.igcdbg, "run", *more], options.repeats, options.scale, name)
            for more in ([], ["--jobs", "1"], ["--check-races"])
        )
        oclgrind = 1000 * measure(["oclgrind", "--data-races"], 1, options.scale, name)
        print(
            f"| {name} | {plain:.1f} | {serial:.1f} | {checked:.1f} | {checked / plain:.1f} "
            f"| {oclgrind:,.0f} | {oclgrind / checked:,.0f} |",
            flush=True,
        )
        if checked > MOST_SLOWDOWN * plain or checked >= oclgrind:
            missed.append(name)
    if missed:
        print(f"\nOver {MOST_SLOWDOWN} times a plain run, or slower than Oclgrind:", *missed)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
