#!/usr/bin/env python3
"""Times Triton kernels on the emulator, beside TRITON_INTERPRET=1, and checks both results.

Each time is that of one call of a compiled kernel, with its copies of the tensors, and is the best
of a few. CPU time counts the program and igcdbg together.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KERNELS = Path(__file__).with_name("triton_speed_kernels.py")
TARGET, WITH_TARGET = 10, ("add", "softmax", "matmul")


def measure(command: list[str], cases: list[str], **variables: str) -> dict[str, list[float]]:
    words = [*command, "-B", str(KERNELS), *cases]
    # Idle threads of OpenBLAS spin, which would make the interpreter look slow.
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", **variables}
    times: dict[str, list[float]] = json.loads(subprocess.check_output(words, env=environment))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*WITH_TARGET, "tiles64", "tiny"])
    parser.add_argument("--device", default="pvc")
    parser.add_argument("--igcdbg", default=str(ROOT / "build/igcdbg"))
    parser.add_argument("--python", default=str(ROOT / ".conda/torch/bin/python"))
    options = parser.parse_args()
    launcher = [options.igcdbg, "run", "--device", options.device, "--", options.python]
    emulated = measure(launcher, options.cases)
    interpreted = measure([options.python], options.cases, TRITON_INTERPRET="1")
    print(f"{'':8}{'elapsed ms':>33}{'CPU ms':>33}")
    print(f"{'':8}" + f"{'interpreter':>14}{'igcdbg':>10}{'ratio':>9}" * 2)
    is_fast = True
    for case in options.cases:
        pairs = list(zip(interpreted[case], emulated[case], strict=True))
        cells = [
            f"{1000 * slow:14.1f}{1000 * fast:10.1f}{slow / fast:9.1f}" for slow, fast in pairs
        ]
        print(f"{case:8}", *cells, sep="")
        is_fast &= case not in WITH_TARGET or pairs[0][0] >= TARGET * pairs[0][1]
    sys.exit(not is_fast)


if __name__ == "__main__":
    main()
