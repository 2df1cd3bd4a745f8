"""Breakpoints among more kernels than GDB is given at once."""

import re

import pytest
from tools import OPENCL_PYTHON, OTHER_GDBS, igcdbg

COUNT = 48
PROGRAM = f"""
import pyopencl as cl
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
program = cl.Program(queue.context, open("many.cl").read()).build()
data = cl.Buffer(queue.context, 0, 8)
for turn in range(2):
    for number in range({COUNT}):
        getattr(program, f"k{{number}}")(queue, (1,), None, data)
"""


def body_line(number):
    return 4 * number + 3


def debug(folder, commands, gdb="gdb"):
    """Gives the kernel and line of each stop, and all output."""
    kernels = (
        f"kernel void k{n}(global int *a)\n{{\n    a[0] += {n + 1};\n}}\n" for n in range(COUNT)
    )
    (folder / "many.cl").write_text("".join(kernels))
    options = ["--gdb", gdb, "-batch", *(f"-ex={command}" for command in commands)]
    finished = igcdbg("gdb", *options, "--args", OPENCL_PYTHON, "-c", PROGRAM, cwd=folder)
    text = finished.stdout + finished.stderr
    assert "exited normally" in text and "Error" not in text, text
    stops = re.findall(r"reakpoint [\d.]+, k(\d+) .*many\.cl:(\d+)", text)
    assert all(int(line) == body_line(int(number)) for number, line in stops)
    return [int(number) for number, _ in stops], text


@pytest.mark.parametrize(
    "gdb", ["gdb", *OTHER_GDBS[:1], *OTHER_GDBS[-1:]], ids=["own", "old", "new"]
)
def test_breakpoints_in_kernels_that_were_set_aside(tmp_path, gdb):
    commands = ["break k1", f"tbreak many.cl:{body_line(46)}", "run", "continue"]
    commands += ["info functions ^k[0-9]", "break k3", f"break many.cl:{body_line(5)}", "break k45"]
    commands += ["continue"] * 3 + ["print a[0]"] + ["continue"] * 2
    stops, text = debug(tmp_path, commands, gdb)
    assert stops == [1, 46, 1, 3, 5, 45]
    assert f"= {sum(range(1, COUNT + 1)) + sum(range(1, 6))}\n" in text
    known = {int(number) for number in re.findall(r"^\d+:\t.* k(\d+)\(", text, re.M)}
    assert known == {1, *range(15, 47)}


@pytest.mark.parametrize("when", [0, 1], ids=["before the run", "at a stop"])
def test_a_disabled_breakpoint_can_be_enabled_again(tmp_path, when):
    commands = ["break k2", "tbreak k0", "tbreak k46", "run", "continue", "enable 1"]
    commands.insert(3 + when, "disable 1")
    assert debug(tmp_path, [*commands, "continue", "continue"])[0] == [0, 46, 2]
