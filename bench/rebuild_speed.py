#!/usr/bin/python3
"""Times the rebuild of one kernel's debug information, as the kernel grows.

The Python kernel repeats a piece with a closure's call, a loop and a branch. The one in OpenCL C
has a variable for each ten lines, and all stay alive to its end. Compiling them takes minutes, so
`--keep` saves the dumps.
The time is the least CPU time of several runs of `igcdbg repair`.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from usage import measure

ROOT = Path(__file__).resolve().parent.parent
IGCDBG = str(Path(os.environ.get("IGCDBG_TEST_BUILD", ROOT / "build")).resolve() / "igcdbg")
# By Numba's level, or C. The smallest kernel is about as large as the largest sample at level 0.
PIECES = {"0": (3, 10, 30), "2": (25, 80, 250), "C": (300, 3000)}
# How much more an instruction of the largest kernel may take than one of the smallest.
LIMIT = 2.0

HEAD = """import dpnp
import numba_dpex as dpex


@dpex.kernel(debug=True)
def grown(item, values, out):
    i = item.get_id(0)
    acc = values[i]

    def mixed(v):
        squared = v * v
        return squared + i

"""
PIECE = """    start_{0} = mixed(acc) & 3
    for k_{0} in range(start_{0}, i):
        if values[k_{0}] > {0}:
            acc += k_{0}
"""
TAIL = """    out[i] = acc


dpex.call_kernel(grown, dpex.Range(4), dpnp.ones(4, dtype="i8"), dpnp.zeros(4, dtype="i8"))
"""
BUILD_C = """import sys
import pyopencl as cl
cl.Program(cl.create_some_context(False), open(sys.argv[1]).read()).build()
"""


def kernel_in_c(lines: int) -> str:
    names, chance = [f"v{number}" for number in range(lines // 10)], random.Random(1)
    body = [f"uint {name} = data[(get_global_id(0) + {n}) % 64];" for n, name in enumerate(names)]
    for number in range(lines):
        a, b, c = chance.choices(names, k=3)
        body.append(
            f"{a} = {a} * {b} + ({c} ^ {number});" if number % 20 else f"if ({b} & 1) {a} += {c};"
        )
    body += [f"data[64] += {name};" for name in names]
    return "kernel void grown(global uint *data)\n{\n" + "\n".join(body) + "\n}\n"


def make_dump(folder: Path, level: str, pieces: int) -> Path:
    dump = folder / f"level-{level}-{pieces}"
    if not (dump / "done").exists():
        dump.mkdir(parents=True, exist_ok=True)
        settings = {"NUMBA_DPEX_OPT": level, **({"NUMBA_OPT": "0"} if level == "0" else {})}
        if level == "C":
            (dump / "grown.cl").write_text(kernel_in_c(pieces))
            program = [sys.executable, "-c", BUILD_C, str(dump / "grown.cl")]
        else:
            (dump / "grown.py").write_text(HEAD + "".join(map(PIECE.format, range(pieces))) + TAIL)
            program = [str(ROOT / ".venv/bin/python"), str(dump / "grown.py")]
        command = [IGCDBG, "run", "--dump-dir", str(dump), "--", *program]
        subprocess.run(command, env={**os.environ, **settings}, check=True)
        (dump / "done").touch()
    return dump


def time_rebuild(dump: Path, runs: int) -> tuple[int, float]:
    listed = subprocess.check_output([IGCDBG, "list", "--json", "-k", "grown", dump])
    command = [IGCDBG, "repair", ".", "-k", "grown", "-o", str(dump.parent / "repaired")]
    seconds = min(measure(command, dump).cpu_seconds for _ in range(runs))
    return json.loads(listed)[0]["instructions"], seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the dumps between runs")
    parser.add_argument("--level", nargs="+", default=list(PIECES), choices=list(PIECES))
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    is_met = True
    print("| Numba's level | Instructions | Time | For each instruction |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for level in options.level:
            rates = []
            for pieces in PIECES[level]:
                dump = make_dump((options.keep or Path(scratch)).resolve(), level, pieces)
                size, seconds = time_rebuild(dump, options.runs)
                rates.append(1e6 * seconds / size)
                row = f"| {level} | {size:,} | {1000 * seconds:.0f} ms | {rates[-1]:.1f} µs |"
                print(row, flush=True)
            is_met &= rates[-1] <= LIMIT * rates[0]
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
