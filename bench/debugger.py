#!/usr/bin/python3
"""Measures what GDB adds to a launch, and the packets that `next` takes.

Usage: bench/debugger.py [BUILD-FOLDER]
"""

import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
IGCDBG = Path(sys.argv[1] if len(sys.argv) > 1 else HERE.parent / "build").resolve() / "igcdbg"
PROGRAM = HERE / "debugger_launch.py"
NUMBA_PROGRAM = HERE / "debugger_numba.py"
MATMUL_PROGRAM = HERE / "debugger_matmul.py"
NUMBA_PYTHON = HERE.parent / ".venv/bin/python"
SIZE = 1 << 20
REPEATS = 7


def place_of(text: str, program: Path = PROGRAM) -> str:
    lines = program.read_text().splitlines()
    return f"{program.name}:{next(n for n, line in enumerate(lines, 1) if text in line)}"


def pyopencl(kernel: str, size: int, repeats: int) -> list[str]:
    return ["/usr/bin/python3", str(PROGRAM), kernel, str(size), str(repeats)]


def igcdbg(words: list[str]) -> str:
    return subprocess.run(
        [str(IGCDBG), *words],
        env=os.environ | {"VIRTUAL_ENV": str(NUMBA_PYTHON.parent.parent)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=True,
    ).stdout


def gdb(*commands: str) -> list[str]:
    return ["gdb", "-nx", "-batch", *(word for c in commands for word in ("-ex", c)), "--args"]


def stopping(condition: str, repeats: int, program: Path = PROGRAM) -> list[str]:
    stop = f"break {place_of('out[i] =', program)} if {condition}"
    return gdb(stop, "run", *["continue"] * repeats)


def check_stops(words: list[str], output: str, launches: int) -> None:
    stops = output.count(f'"work item {SIZE - 1}" hit Breakpoint')
    assert stops == (launches if words[0] == "gdb" else 0), output


def launch_seconds(words: list[str]) -> float:
    output = igcdbg(words)
    check_stops(words, output, REPEATS)
    return min(map(float, re.findall(r"^seconds (.*)", output, re.M)))


def command_seconds(words: list[str]) -> float:
    start = time.perf_counter()
    check_stops(words, igcdbg(words), 1)
    return time.perf_counter() - start


def best_in_turns(*measures: Callable[[], float], rounds: int = REPEATS) -> list[float]:
    """They take turns, so that a slow spell of the machine falls on all of them."""
    table = [[measure() for measure in measures] for _ in range(rounds)]
    return [min(times) for times in zip(*table, strict=True)]


def measure_stops() -> None:
    print(f"Stopping on the last of {SIZE} work items, best of {REPEATS}, {os.cpu_count()} cores")
    for name, program, command in (
        ("numba-dpex", NUMBA_PROGRAM, [str(NUMBA_PYTHON), str(NUMBA_PROGRAM), str(SIZE), "1"]),
        ("PyOpenCL", PROGRAM, pyopencl("scale", SIZE, 1)),
    ):
        run, stop = best_in_turns(
            partial(command_seconds, ["run", "--", *command]),
            partial(command_seconds, stopping(f"i == {SIZE - 1}", 1, program) + command),
        )
        print(f"  whole {name} program: run {run:.3f} s, gdb {stop:.3f} s, ratio {stop / run:.2f}")
    conditions = (f"i == {SIZE - 1}", f"global_id.x == {SIZE - 1}", "in[i] > 0.5")
    commands = [["run", "--"], ["run", "--repeatable", "--"]]
    commands += [stopping(condition, REPEATS) for condition in conditions]
    command = default_build() + pyopencl("scale", SIZE, REPEATS)
    measures = (partial(launch_seconds, words + command) for words in commands)
    run, serial, *stops = best_in_turns(*measures)
    print(f"  launch alone, same code: run {run:.3f} s, on one core {serial:.3f} s")
    for condition, stop in zip(conditions, stops, strict=True):
        ratios = f"{stop / run:.2f} and {stop / serial:.2f}"
        print(f"    if {condition}: {stop:.3f} s, ratios {ratios}")


def default_build() -> list[str]:
    """An `env` command that builds as "igcdbg gdb" does."""
    plain, debugged = (set(igcdbg([*w, "env"]).splitlines()) for w in (["run", "--"], gdb("run")))
    settings = [line for line in debugged - plain if re.match(r"(NUMBA|IGCDBG)_\w+=[^/]*$", line)]
    return ["env", *settings]


def measure_float_condition() -> None:
    command = [*default_build(), str(NUMBA_PYTHON), str(NUMBA_PROGRAM), str(SIZE), str(REPEATS)]
    commands = ["run", "--repeatable", "--"], stopping("a[i] > 0.5", REPEATS, NUMBA_PROGRAM)
    measures = (partial(launch_seconds, words + command) for words in commands)
    run, stop = best_in_turns(*measures, rounds=3)
    print(f"  numba-dpex launch, if a[i] > 0.5: {run:.3f} s, {stop:.3f} s, ratio {stop / run:.2f}")


def cpu_seconds(words: list[str], stops: int) -> float:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    assert igcdbg(words).count("hit Breakpoint") == stops
    return used() - before


def measure_matmul() -> None:
    command = [str(NUMBA_PYTHON), str(MATMUL_PROGRAM), "256", "1"]
    stop = f"break {place_of('c[row, column] =', MATMUL_PROGRAM)} if row == 255 and column == 255"
    run, debugged = best_in_turns(
        partial(cpu_seconds, ["run", "--", *command], 0),
        partial(cpu_seconds, gdb(stop, "run", "continue") + command, 1),
        rounds=3,
    )
    print(
        f"256 x 256 matmul, CPU: run {run:.2f} s, gdb {debugged:.2f} s, ratio {debugged / run:.2f}"
    )


def measure_next() -> None:
    step = ["gpu-disassemble", "set debug remote 1", "next", "set debug remote 0", r"echo @\n"]
    commands = gdb(f"tbreak {place_of('x = x * x')}", "run", *step, *step)
    output = igcdbg(commands + pyopencl("lines", 1, 1))
    for part in output.split("@\n")[:2]:
        size = len(re.findall(r"<\+0x\w+>", part))
        print(f"next over {size} instructions: {part.count('Sending packet')} packets")


if __name__ == "__main__":
    measure_stops()
    measure_float_condition()
    measure_matmul()
    measure_next()
