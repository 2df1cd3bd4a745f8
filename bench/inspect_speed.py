#!/usr/bin/python3
"""Times `list` and `vars` on many kernels, beside llvm-dwarfdump on their ELF files alone.

The kernels are the dumps under SAMPLES, linked again and again under new hashes into one folder, as
one process would leave them. Times are the least of several runs with warm caches, and need an
idle machine.
"""

import argparse
import itertools
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from usage import Usage, measure

ROOT = Path(__file__).resolve().parent.parent
HASH = re.compile(r"OCL_asm[0-9a-f]{16}")


def multiply(samples: Path, folder: Path, count: int) -> list[str]:
    """Makes `count` kernels in `folder`, with the sources above it. Returns their ELF files."""
    folder.mkdir()
    for source in samples.rglob("*.py"):
        shutil.copyfile(source, folder.parent / source.name)
    dumps = sorted({listing.parent for listing in samples.rglob("OCL_asm*.asm")})
    for number, dump in zip(range(count), itertools.cycle(dumps)):
        for file in dump.glob("OCL_asm*"):
            (folder / HASH.sub(f"OCL_asm{number:016x}", file.name)).hardlink_to(file)
    return sorted(file.name for file in folder.glob("*.elf"))


def least(command: list[str], folder: Path, runs: int) -> Usage:
    return min(measure(command, folder) for _ in range(runs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", nargs="?", type=Path, default=ROOT / "../shared/dumps/numba")
    parser.add_argument("--kernels", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    igcdbg = str(Path(os.environ.get("IGCDBG_TEST_BUILD", ROOT / "build")).resolve() / "igcdbg")

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        samples = shutil.copytree(options.samples, scratch / "samples")
        small, large = scratch / "small", scratch / "large"
        elves = multiply(samples, small, options.kernels)
        multiply(samples, large, 10 * options.kernels)
        dwarfdump = ["llvm-dwarfdump", "--debug-info", "--debug-line", *elves]
        base = least(dwarfdump, small, options.runs)
        print(f"llvm-dwarfdump: {base.seconds:.2f} s ({base.cpu_seconds:.2f} s of CPU)", flush=True)
        is_met = True
        for command, limit in (("list", 1), ("vars", 5)):
            once = least([igcdbg, command, "."], small, options.runs)
            tenfold = least([igcdbg, command, "."], large, options.runs)
            ratio, growth = once.seconds / base.seconds, tenfold.seconds / once.seconds
            print(
                f"{command}: {once.seconds:.2f} s ({once.cpu_seconds:.2f} s of CPU), "
                f"{ratio:.2f} of that (target {limit}); ten times the kernels: {growth:.1f} times "
                f"as long (target 12), {tenfold.megabytes:.0f} MB (target 100)",
                flush=True,
            )
            is_met &= ratio <= limit and growth <= 12 and tenfold.megabytes < 100
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
