#!/usr/bin/env python3
"""Times six kernels on the emulator, on Oclgrind and on PoCL, and checks how the emulator scales.

It needs Debian's oclgrind and pocl-opencl-icd. The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
KERNELS = ("streaming", "matrix", "divergent", "atomics", "transcendental", "stencil")
POCL = ["env", "OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd"]
# Oclgrind's time over ours, and ours over PoCL's.
MEAN_GAIN, EACH_GAIN, MEAN_LOSS, EACH_LOSS = 20, 5, 2, 8
# For ten times the work items.
TIME_LIMIT, MEMORY_LIMIT = 11, 1.1


class Result(NamedTuple):
    seconds: dict[str, float]
    # The most that the first process had to itself. In igcdbg the buffers are shared memory.
    kib: int


def measure(prefix: list[str], repeats: int, *problems: str) -> Result:
    command = [*prefix, "/usr/bin/python3", str(HERE / "speed_kernels.py"), str(repeats), *problems]
    kib = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            kib = max(kib, 0, *map(int, re.findall(r"RssAnon:\s*(\d+)", status)))
            time.sleep(0.02)
        if process.returncode != 0:
            sys.exit(f"failed: {shlex.join(command)}")
        return Result(json.loads(process.communicate()[0]), kib)


def compare(emulator: list[str], repeats: int) -> bool:
    runs = [(emulator, repeats), (["oclgrind"], 1), (POCL, repeats)]
    results = [measure(prefix, count, *KERNELS) for prefix, count in runs]
    print("| Kernel | igcdbg, ms | Oclgrind, ms | PoCL, ms | Oclgrind / igcdbg | igcdbg / PoCL |")
    print("|---|--:|--:|--:|--:|--:|")
    gains, losses = [], []
    for name in KERNELS:
        ours, oclgrind, pocl = (1000 * result.seconds[name] for result in results)
        gains.append(oclgrind / ours)
        losses.append(ours / pocl)
        print(f"| {name} | {ours:.1f} | {oclgrind:,.0f} | {pocl:.1f}", end="")
        print(f" | {gains[-1]:,.0f} | {losses[-1]:.1f} |")
    gain, loss = statistics.geometric_mean(gains), statistics.geometric_mean(losses)
    print(f"| geometric mean | | | | {gain:,.0f} | {loss:.1f} |\n", flush=True)
    beats_oclgrind = gain >= MEAN_GAIN and min(gains) >= EACH_GAIN
    return beats_oclgrind and loss <= MEAN_LOSS and max(losses) <= EACH_LOSS


def scale(emulator: list[str], repeats: int, name: str) -> bool:
    small, large = (measure(emulator, repeats, f"{name}:{size}") for size in (4, 40))
    ratio = sum(large.seconds.values()) / sum(small.seconds.values())
    print(f"{name}, ten times the work items: {ratio:.1f} times as long;", end=" ")
    print(f"the emulator's own memory goes from {small.kib:,} to {large.kib:,} KiB")
    return ratio <= TIME_LIMIT and large.kib <= MEMORY_LIMIT * small.kib


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="pvc")
    parser.add_argument("--repeats", type=int, default=9, help="the shortest time counts")
    parser.add_argument("--igcdbg", type=os.path.abspath, default=HERE.parent / "build" / "igcdbg")
    options = parser.parse_args()
    emulator = [str(options.igcdbg), "run", "--device", options.device, "--"]
    met = [compare(emulator, options.repeats)]
    met += [scale(emulator, options.repeats, name) for name in ("streaming", "atomics")]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
