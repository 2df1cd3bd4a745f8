#!/usr/bin/env python3
"""Measures igcdbg crosscheck: what it finds, whether it raises false alarms, and what it costs.

The exit status is 1 if a target is missed. docs/crosscheck.md has the method.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON = "/usr/bin/python3"
SPEED = ["streaming", "matrix", "divergent", "atomics", "transcendental", "stencil"]
FOUND_SHARE, COST_LIMIT = 0.9, 3


def generated(device: str, seeds: list[int]) -> list[str]:
    request = json.dumps([seeds, device not in ("tgllp", "dg2"), ""])
    return [PYTHON, str(ROOT / "bench/random_kernels.py"), "--worker", request]


def run(command: list[str], **variables: str) -> tuple[str, float]:
    """Returns its errors, and the processor time of all its processes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return done.stderr, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def plant(options: argparse.Namespace) -> bool:
    os.environ["IGCDBG_TEST_BUILD"] = str(Path(options.igcdbg).parent)
    sys.path.append(str(ROOT / "tests"))
    from planting import plant_many

    print("| Kernels | GPU | Planted | Alarms | Among the instructions | On its line |")
    print("|---|---|--:|--:|--:|--:|")
    is_met = True
    for device in options.devices:
        written = [PYTHON, str(ROOT / "tests/programs/plantable.py")]
        subjects = [("six, written", written, options.count)]
        subjects += [("four, generated", generated(device, [2, 3, 4, 6]), options.count // 4)]
        for name, program, count in subjects:
            with tempfile.TemporaryDirectory() as scratch:
                capture = Path(scratch, "right.zip")
                start = [options.igcdbg, "run", "--device", device, "--capture", str(capture)]
                run([*start, *program], IGCDBG_TRAPS="0")
                plants = list(plant_many(capture, Path(scratch), count, options.seed))
            alarms = sum(bool(each.report) for each in plants)
            listed = sum(each.is_listed for each in plants)
            placed = sum(each.is_on_its_line for each in plants)
            # The planter reads lines only of modules with one kernel.
            lines = placed if program is written else ""
            print(f"| {name} | `{device}` | {count} | {alarms} | {listed} | {lines} |", flush=True)
            is_met &= (listed if program is written else alarms) >= FOUND_SHARE * count
    return is_met


def cost(options: argparse.Namespace) -> bool:
    kernels = [PYTHON, str(ROOT / "bench/speed_kernels.py")]
    programs = {name: [*kernels, "3", name] for name in SPEED}
    programs["ten generated kernels"] = generated("pvc", list(range(10, 20)))
    for sample in sorted((ROOT / "samples").glob("*.test")):
        python = PYTHON if "opencl" in sample.name else str(ROOT / ".venv/bin/python")
        programs[sample.stem] = [python, str(sample.with_suffix(".py"))]
    print("| Program | Outcome | Two plain runs, s | crosscheck, s | Ratio |")
    print("|---|---|--:|--:|--:|")
    is_met = True
    for name, program in programs.items():
        plain = [options.igcdbg, "run", *program]
        # The first pass fills the cache.
        for _ in range(2):
            both = run(plain, IGCDBG_TRAPS="0")[1]
            both += run(plain, IGCDBG_TRAPS="0", IGCDBG_BUILD_OPTIONS="-g -cl-opt-disable")[1]
            errors, seconds = run([options.igcdbg, "crosscheck", *program])
        (outcome,) = re.findall("crosscheck of .*: (.*)", errors)
        print(
            f"| {name} | {outcome} | {both:.1f} | {seconds:.1f} | {seconds / both:.1f} |",
            flush=True,
        )
        is_met &= "different" not in outcome and seconds <= COST_LIMIT * both
    return is_met


def main() -> int:
    parts = {"plant": plant, "cost": cost}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--devices", nargs="+", default=["pvc", "tgllp"], help="to plant on")
    parser.add_argument("--count", type=int, default=100, help="wrong instructions")
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--igcdbg", type=os.path.abspath, default=str(ROOT / "build/igcdbg"))
    options = parser.parse_args()
    results = [part(options) for name, part in parts.items() if options.only in (None, name)]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
