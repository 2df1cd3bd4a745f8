#!/usr/bin/python3
"""Times each job at one size and at ten times that, and fails if it then takes over 12 times as
long.

The time is the least CPU time of several runs, of all processes, once the kernels are compiled.
Under GDB, a breakpoint is pending until the last launch. Compiling the large kernel takes minutes,
so `--keep` saves the dumps. Its code grows faster than its source, by spills, so there the limit is
for ten times the code.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from rebuild_speed import BUILD_C, IGCDBG, kernel_in_c
from usage import measure

LIMIT = 12

LAUNCH = """import sys
import pyopencl as cl

queue = cl.CommandQueue(cl.create_some_context(False))
data = cl.Buffer(queue.context, 0, 256)
names = [f"step_{n}" for n in range(1, int(sys.argv[2]))] + ["last"]
sources = [
    f"kernel void {name}(global int *a)\\n{{\\n    a[get_global_id(0)] ^= {len(name)};\\n}}\\n"
    for name in names
]
if sys.argv[1] == "kernels":
    programs = [cl.Program(queue.context, "".join(sources)).build()] * len(names)
else:
    programs = [cl.Program(queue.context, source).build() for source in sources]
for program, name in zip(programs, names):
    getattr(program, name)(queue, (32,), None, data).wait()
"""

# A command, its exit status, and the size of its job.
Job = tuple[list[str], int, int]


def debug(folder: Path, what: str, count: int, gdb: str) -> Job:
    (folder / "launch.py").write_text(LAUNCH)
    commands = ["tbreak last", "run", "print a[0]", "continue"]
    command = [IGCDBG, "gdb", "--gdb", gdb, "-batch", *(f"-ex={each}" for each in commands)]
    command += ["--args", sys.executable, "launch.py", what, str(count)]
    first = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if "$1 = " not in first.stdout or "exited normally" not in first.stdout:
        sys.exit(first.stdout + first.stderr)
    return command, 0, count


def make_dump(folder: Path, lines: int, is_edited: bool) -> str:
    dump = folder / f"{lines}-{'after' if is_edited else 'before'}"
    if not (dump / "done").exists():
        dump.mkdir(exist_ok=True)
        source = kernel_in_c(lines)
        (dump / "grown.cl").write_text(
            source.replace("^ 21)", "^ 21) + 1") if is_edited else source
        )
        build = [sys.executable, "-c", BUILD_C, str(dump / "grown.cl")]
        subprocess.run([IGCDBG, "run", "--dump-dir", str(dump), "--", *build], check=True)
        (dump / "done").touch()
    return str(dump)


def count_instructions(dump: str) -> int:
    listed = json.loads(subprocess.check_output([IGCDBG, "list", "--json", dump]))
    return int(listed[0]["instructions"])


def compare(folder: Path, lines: int) -> Job:
    before, after = make_dump(folder, lines, False), make_dump(folder, lines, True)
    return [IGCDBG, "diff", before, after], 1, count_instructions(before)


def list_variables(folder: Path, lines: int) -> Job:
    dump = make_dump(folder, lines, False)
    return [IGCDBG, "vars", dump], 0, count_instructions(dump)


def main() -> int:
    jobs: dict[str, tuple[int, Callable[[Path, int], Job]]] = {
        "kernels": (30, lambda folder, size: debug(folder, "kernels", size, options.gdb)),
        "programs": (40, lambda folder, size: debug(folder, "programs", size, options.gdb)),
        "diff": (300, compare),
        "vars": (300, list_variables),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", nargs="+", default=list(jobs), choices=list(jobs))
    parser.add_argument("--keep", type=Path, help="a folder that keeps the dumps between runs")
    parser.add_argument("--gdb", default="gdb")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    is_met = True
    print("| Job | Sizes | Times | Ratio, for ten times the size |\n|---|---|---|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name in options.job:
            smallest, prepare = jobs[name]
            sizes, times = [], []
            for command, status, size in (prepare(folder, smallest * n) for n in (1, 10)):
                runs = [measure(command, folder, status) for _ in range(options.runs)]
                sizes.append(size)
                times.append(min(run.cpu_seconds for run in runs))
            ratio = 10 * (times[1] / times[0]) / (sizes[1] / sizes[0])
            row = f"{sizes[0]:,} and {sizes[1]:,} | {times[0]:.3f} and {times[1]:.3f} s"
            print(f"| {name} | {row} | {ratio:.1f} |", flush=True)
            is_met &= ratio <= LIMIT
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
