#!/usr/bin/python3
"""Times --check-races against a plain run and against Oclgrind, on the kernels of speed.cl.

Usage: /usr/bin/python3 bench/races.py [--igcdbg PROGRAM] [--scale N] [--repeats N] [--oclgrind]
A time is that of the fastest launch, from its enqueue to its end. Any report is an error.
"""

import argparse
import json
import math
import os
import subprocess
import sys
from pathlib import Path

from speed_kernels import PROBLEMS

HERE = Path(__file__).resolve().parent
MOST_SLOWDOWN = 6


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
    parser.add_argument("--oclgrind", action="store_true", help="time Oclgrind too")
    options = parser.parse_args()
    print(f"Milliseconds, with {len(os.sched_getaffinity(0))} processors\n")
    heads = ["Plain", "`--check-races`", "Times plain", "With `--jobs 1`"]
    heads += ["Oclgrind", "Times ours"] * options.oclgrind
    print(f"| Kernel | {' | '.join(heads)} |\n|---|{'--:|' * len(heads)}")
    missed = []
    for name in PROBLEMS:
        plain, checked, serial = (
            1000 * measure([options.igcdbg, "run", *more], options.repeats, options.scale, name)
            for more in ([], ["--check-races"], ["--check-races", "--jobs", "1"])
        )
        figures = [f"{figure:.1f}" for figure in (plain, checked, checked / plain, serial)]
        oclgrind = math.inf
        if options.oclgrind:
            oclgrind = 1000 * measure(["oclgrind", "--data-races"], 1, options.scale, name)
            figures += [f"{oclgrind:,.0f}", f"{oclgrind / checked:,.0f}"]
        print(f"| {name} | {' | '.join(figures)} |", flush=True)
        if checked > MOST_SLOWDOWN * plain or checked >= oclgrind:
            missed.append(name)
    if missed:
        print(f"\nOver {MOST_SLOWDOWN} times a plain run, or slower than Oclgrind:", *missed)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
