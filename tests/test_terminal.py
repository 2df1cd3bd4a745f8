"""igcdbg gdb in a terminal: Ctrl-C, and what is left behind."""

import os
import signal
import time
from pathlib import Path

import pexpect
import pytest
from tools import IGCDBG, OPENCL_PYTHON, igcdbg

ENDLESS = '''\
import numpy as np, pyopencl as cl
SOURCE = """
kernel void spin(volatile global int *flag)
{
    while (*flag == 0) {}
}
"""
context = cl.create_some_context(interactive=False)
flag = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(1, np.int32))
kernel = cl.Program(context, SOURCE).build().spin
kernel(cl.CommandQueue(context), (4,), None, flag).wait()
print("flag was set")
'''


def processes_using(folder):
    """Those whose environment has this TMPDIR."""
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        try:
            if f"TMPDIR={folder}\0".encode() in environment.read_bytes():
                found.append(environment.parent.name)
        except OSError:
            continue
    return found


@pytest.fixture
def spinning(tmp_path):
    """GDB, while a kernel loops. Afterwards nothing of the session may be left."""
    (tmp_path / "endless.py").write_text(ENDLESS)
    temporary = tmp_path / "tmp: odd"
    temporary.mkdir()
    gdb = pexpect.spawn(
        str(IGCDBG),
        ["gdb", "-nx", "--args", str(OPENCL_PYTHON), "endless.py"],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(temporary), "TERM": "dumb"},
        encoding="utf-8",
        timeout=60,
    )
    for command in ("tbreak spin", "run", "continue"):
        gdb.expect_exact("(gdb) ")
        gdb.sendline(command)
    gdb.expect_exact("Continuing.")
    assert processes_using(temporary)
    yield gdb
    gdb.expect(pexpect.EOF)
    gdb.close()
    deadline = time.monotonic() + 30
    while processes_using(temporary) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert processes_using(temporary) == []
    assert list(temporary.iterdir()) == []


def interrupt(gdb):
    time.sleep(0.5)
    gdb.sendintr()
    gdb.expect(r"received signal SIGINT.*spin .* at endless.py:5.*\(gdb\) ")


def test_ctrl_c_stops_the_kernel_and_quit_cleans_up(spinning):
    interrupt(spinning)
    spinning.sendline("quit")
    spinning.expect_exact("(y or n)")
    spinning.sendline("y")


def test_the_kernel_goes_on_after_ctrl_c(spinning):
    interrupt(spinning)
    spinning.sendline("set var *flag = 1")
    spinning.sendline("continue")
    spinning.expect("flag was set.*exited normally")
    spinning.sendline("quit")


def test_line_editing_still_works_after_a_run(spinning):
    interrupt(spinning)
    spinning.sendline("print 6 * 7")
    spinning.expect(r"\$1 = 42.*\(gdb\) ")
    spinning.sendcontrol("p")
    spinning.sendline("0")
    spinning.expect_exact("$2 = 420")
    spinning.kill(signal.SIGTERM)


def test_termination_cleans_up(spinning):
    spinning.kill(signal.SIGTERM)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--device", "gtx", "python"], "gtx"),
        (["--gdb", "/no/such/gdb", "python"], "cannot run /no/such/gdb"),
        (["python", "sum.py"], "--args python sum.py"),
        (["-p", "1"], "has to start the program itself"),
    ],
)
def test_bad_usage(arguments, message):
    result = igcdbg("gdb", *arguments)
    assert result.returncode == 2
    assert message in result.stderr
