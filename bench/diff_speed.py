#!/usr/bin/python3
"""Times `igcdbg diff` beside diffoscope on two large offload bundles.

One is the .hip_fatbin section of LIBRARY, repeated until it has 20 MB. In the other, one kernel of
each code object has gained spills. So small a change is diffoscope's best case, while igcdbg reads
all the code either way.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from usage import measure

ROOT = Path(__file__).resolve().parent.parent
ROCRAND = Path("/usr/lib/x86_64-linux-gnu/librocrand.so.1")


def spill(bundle: bytes) -> bytes:
    """Gives the first kernel of each code object that has none 7 spills."""
    key = b".vgpr_spill_count"
    objects = re.split(b"(?=\x7fELF)", bundle)
    return b"".join(part.replace(key + b"\0", key + b"\7", 1) for part in objects)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", nargs="?", type=Path, default=ROCRAND)
    library = parser.parse_args().library
    if not library.exists():
        parser.error(f"{library} does not exist; install librocrand1 and diffoscope-minimal")
    igcdbg = str(Path(os.environ.get("IGCDBG_TEST_BUILD", ROOT / "build")).resolve() / "igcdbg")

    with tempfile.TemporaryDirectory() as name:
        a, b = Path(name) / "a", Path(name) / "b"
        subprocess.run(["objcopy", "-Obinary", "-j.hip_fatbin", library, a], check=True)
        a.write_bytes(a.read_bytes() * math.ceil(20e6 / a.stat().st_size))
        b.write_bytes(spill(a.read_bytes()))
        mapped = (a.stat().st_size + b.stat().st_size) / 1e6
        rows = json.loads(subprocess.run([igcdbg, "diff", "-j", a, b], capture_output=True).stdout)
        found = sum("vector_spills" in row["figures"] for row in rows)
        print(
            f"two bundles of {mapped / 2:.1f} MB; {found} of {len(rows)} kernels differ in spills"
        )
        ours = min(measure([igcdbg, "diff", "a", "b"], a.parent, status=1) for _ in range(5))
        theirs = measure(["diffoscope", "a", "b"], a.parent, status=1)

    ratio, beyond = theirs.cpu_seconds / ours.cpu_seconds, max(ours.megabytes - mapped, 0)
    print(f"diffoscope: {theirs.cpu_seconds:.1f} s of CPU, {theirs.megabytes:.0f} MB")
    print(f"igcdbg diff: {ours.cpu_seconds:.3f} s of CPU, {ratio:.0f} times faster (target 50)")
    print(f"  {ours.megabytes:.0f} MB, {beyond:.0f} MB more than the two files (target 100)")
    return 0 if found and ratio >= 50 and beyond < 100 else 1


if __name__ == "__main__":
    sys.exit(main())
