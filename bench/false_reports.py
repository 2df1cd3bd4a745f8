#!/usr/bin/python3
"""Runs correct kernels under --check-races, and prints each report, since all are false.

The kernels are those of kernel_generator.py, spread over the devices in turn. Every fourth is built
without optimisation. A capture makes the exact check run too, which is otherwise skipped where the
screen finds nothing.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from random_kernels import PLAIN, ROOT, WITHOUT_DOUBLE, run_here

DEVICES = ["skl", "tgllp", "dg2", "pvc", "bmg"]


def check(igcdbg: Path, device: str, seed: int) -> str:
    """Returns what was said, by the screen or by the exact check."""
    worker = [sys.executable, __file__, device, "--first", str(seed), "--worker"]
    said = ""
    with tempfile.TemporaryDirectory() as folder:
        for more in ([], ["--capture", f"{folder}/capture.zip"]):
            command = [str(igcdbg), "run", "--device", device, "--check-races", *more]
            command += ["--timeout", "60", *worker]
            finished = subprocess.run(command, capture_output=True, text=True)
            said = said or (finished.stderr if finished.returncode else "")
    return said


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", nargs="*", default=DEVICES, metavar="DEVICE")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=200, help="how many seeds")
    parser.add_argument("--igcdbg", type=Path, default=ROOT / "build" / "igcdbg")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        has_double = options.devices[0] not in WITHOUT_DOUBLE
        outcome = run_here(options.first, has_double, PLAIN * (options.first % 4 == 3))
        sys.exit(outcome if isinstance(outcome, str) else 0)
    silent = 0
    for seed in range(options.first, options.first + options.count):
        device = options.devices[seed % len(options.devices)]
        said = check(options.igcdbg, device, seed)
        silent += not said
        print(f"{device}: seed {seed}: {said or 'no report'}", flush=True)
    print(f"{silent} of {options.count} raise no report")
    return int(silent < options.count)


if __name__ == "__main__":
    sys.exit(main())
