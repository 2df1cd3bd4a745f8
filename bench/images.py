#!/usr/bin/env python3
"""Compares kernels that use images with OpenCL's formulas, on each emulated GPU and on PoCL.

Each GPU runs tests/programs/image_kernels.py with each compiler, with and without optimisation.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ["/usr/bin/python3", str(ROOT / "tests/programs/image_kernels.py")]
DATA_HOME = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
COMPILERS = {"IGC 1": "ocloc", "IGC 2": str(DATA_HOME / "igcdbg/igc-2/bin/ocloc")}
GPUS = {"skl": ["IGC 1"], "tgllp": list(COMPILERS), "dg2": list(COMPILERS), "bmg": ["IGC 2"]}
BUILDS = {"optimised": "", "not optimised": "-g -cl-opt-disable"}


def tally(title: str, command: list[str], **variables: str) -> bool:
    """Prints each case that differs, and a summary. Returns whether all ran and agreed."""
    environment = {**os.environ, "IMAGE_TALLY": "1", **variables}
    finished = subprocess.run(command, env=environment, capture_output=True, text=True)
    lines = finished.stdout.splitlines()
    same = sum(line.startswith("same ") for line in lines)
    different = [line for line in lines if line.startswith("differs ")]
    for line in different:
        print(f"{title}: {line}")
    ending = f"; it failed:\n{finished.stderr}" if finished.returncode else ""
    print(f"{title}: {same} of {same + len(different)} cases agree{ending}", flush=True)
    return same > 0 and not different and finished.returncode == 0


def run_gpu(igcdbg: str, gpu: str) -> bool:
    command = [igcdbg, "run", "--device", gpu, "--", *PROGRAM]
    outcomes = [
        tally(f"{gpu}, {igc}, {build}", command, IGCDBG_OCLOC=COMPILERS[igc], IMAGE_OPTIONS=options)
        for igc in GPUS[gpu]
        for build, options in BUILDS.items()
    ]
    return all(outcomes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", nargs="*", default=[*GPUS, "pocl"], metavar="DEVICE")
    parser.add_argument("--igcdbg", default=str(ROOT / "build" / "igcdbg"))
    options = parser.parse_args()
    if unknown := set(options.devices) - {*GPUS, "pocl"}:
        parser.error(f"no images on {', '.join(sorted(unknown))}; choose {', '.join(GPUS)} or pocl")
    outcomes = [run_gpu(options.igcdbg, gpu) for gpu in options.devices if gpu in GPUS]
    if "pocl" in options.devices:
        tally("PoCL", PROGRAM, OCL_ICD_VENDORS="/etc/OpenCL/vendors/pocl.icd")
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
