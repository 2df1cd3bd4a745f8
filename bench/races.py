#!/usr/bin/python3
"""Times --check-races or --check-nan against a plain run and Oclgrind, on speed.cl.

A time is that of the fastest launch: from its enqueue to its end, or in igcdbg's processor time.
Any report is an error.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import time
from pathlib import Path

import pyopencl as cl
from speed_kernels import PROBLEMS, launch

HERE = Path(__file__).resolve().parent
MOST_SLOWDOWN = {"races": 6, "nan": 4}


def server_time() -> float:
    """The processor seconds of this process's grandparent, which under igcdbg is the server."""
    status = Path(f"/proc/{os.getppid()}/stat").read_text()
    server = int(status.rpartition(")")[2].split()[1])
    # The clock's id is as from clock_getcpuclockid.
    return time.clock_gettime(~server << 3 | 2)


def time_here(name: str, repeats: int, scale: int) -> list[float]:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, (HERE / "speed.cl").read_text()).build(cache_dir=False)
    problem, kernel = PROBLEMS[name](scale), cl.Kernel(program, name)
    inputs = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in problem.inputs]
    output = cl.Buffer(context, cl.mem_flags.READ_WRITE, problem.expected.nbytes)
    elapsed = used = math.inf
    for _ in range(repeats):
        before = server_time()
        elapsed = min(elapsed, launch(queue, kernel, problem, inputs, output))
        used = min(used, server_time() - before)
    return [1000 * elapsed, 1000 * used]


def measure(tool: list[str], name: str, repeats: int, scale: int) -> list[float]:
    """The elapsed time and the processor time, in milliseconds."""
    command = [*tool, sys.executable, __file__, "--worker", json.dumps([name, repeats, scale])]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode != 0 or "igcdbg:" in finished.stderr:
        sys.exit(f"{' '.join(command)} failed:\n{finished.stderr}")
    times: list[float] = json.loads(finished.stdout)
    return times


def print_row(options: argparse.Namespace, name: str) -> bool:
    """Returns whether the kernel meets the targets."""
    plain, checked = (
        measure([options.igcdbg, "run", *more], name, options.repeats, options.scale)
        for more in ([], [f"--check-{options.check}"])
    )
    figures = [f"{n:.1f}" for a, b in zip(plain, checked, strict=True) for n in (a, b, b / a)]
    oclgrind = math.inf
    if options.oclgrind:
        oclgrind = measure(["oclgrind", "--data-races"], name, 1, options.scale)[0]
        figures += [f"{oclgrind:,.0f}"]
    print(f"| {name} | {' | '.join(figures)} |", flush=True)
    return checked[0] <= MOST_SLOWDOWN[options.check] * plain[0] and checked[0] < oclgrind


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--igcdbg", default=str(HERE.parent / "build" / "igcdbg"))
    parser.add_argument("--check", choices=MOST_SLOWDOWN, default="races")
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--oclgrind", action="store_true", help="time Oclgrind too")
    parser.add_argument("--worker", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        print(json.dumps(time_here(*options.worker)))
        return 0
    print(f"Milliseconds, with {len(os.sched_getaffinity(0))} processors\n")
    heads = ["Plain", "Checked", "Ratio", "Plain, CPU", "Checked, CPU", "Ratio"]
    heads += ["Oclgrind"] * options.oclgrind
    print(f"| Kernel | {' | '.join(heads)} |\n|---|{'--:|' * len(heads)}")
    missed = [name for name in PROBLEMS if not print_row(options, name)]
    if missed:
        most = MOST_SLOWDOWN[options.check]
        print(f"\nOver {most} times a plain run, or slower than Oclgrind:", *missed)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
