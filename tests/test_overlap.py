"""Commands run beside the program: see docs/commands.md."""

import os
import re
import signal

import pytest
from tools import OPENCL_PYTHON, ROOT, igcdbg, run, start_run, wait_until_emulating

PRELUDE = '''
import os, signal, threading, time
import numpy as np
import pyopencl as cl
from launches import context, fine, program, queue
others = cl.Program(context, """
kernel void hold(volatile global int *flag) { while (!flag[0]); flag[1] = 1; }
kernel void late(volatile global int *a) { for (int i = 0; i < 1000000; i++) a[0]++; a[9] = 1; }
kernel void talk(volatile global int *a) { for (int i = 0; i < 300000; i++) a[0]++; printf("b"); }
""").build()
def late(): others.late(queue, (1,), None, cl.Buffer(context, 0, 4))
def hold():
    flag = cl.fsvm_empty(context, 2, np.int32)
    others.hold(queue, (1,), None, cl.SVM(flag))
    return flag
'''


@pytest.fixture(autouse=True)
def launches(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    monkeypatch.setenv("IGCDBG_PYTHON", "strict")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("overlap") / "overlap"
    run("gcc", ROOT / "tests/programs/overlap.c", "-lOpenCL", "-o", path, check=True)
    return path


def python(script):
    return [OPENCL_PYTHON, "-c", PRELUDE + script]


def faulty_kernels(text):
    return re.findall(r"kernel (\w+): write of 4 bytes", text)


def test_the_api(program):
    cases = ["forks", "events", "host_work", "other_queues", "frees", "callbacks", "threads"]
    cases += ["rebuilds", "mistakes", "handlers"]
    finished = igcdbg("run", program, *cases)
    assert (finished.returncode, finished.stderr, finished.stdout.split()) == (0, "", cases)


def test_a_debugger_lets_the_host_go_on_if_the_kernel_waits_for_it(program):
    finished = igcdbg("gdb", "-batch", "-ex", "run", "--args", program, "host_work")
    assert "host_work\n" in finished.stdout and "exited normally" in finished.stdout


def test_a_launch_that_is_stopped_fails_the_next_wait_and_those_behind_it(program):
    finished = igcdbg("run", "--timeout", "0.5", program, "stopped")
    assert finished.stdout == "stopped\n"
    assert "1 launch behind the one that was stopped will not run" in finished.stderr


@pytest.mark.parametrize(
    "ending, status", [("return", 1), ("end_thread", 1), ("quit", 1), ("die", 137)]
)
def test_pending_launches_are_reported_however_the_program_ends(program, ending, status):
    finished = igcdbg("run", program, "faults", "fault_behind_a_copy", ending)
    assert faulty_kernels(finished.stderr) == ["slow", "stray"]
    last = "1 launch never ran" if ending in ("quit", "die") else "in 1 later launch"
    assert last in finished.stderr and finished.returncode == status


def test_a_handler_may_exit_in_the_middle_of_a_poll(program):
    assert [igcdbg("run", program, "exit_in_a_poll").returncode for _ in range(4)] == [0] * 4


def test_output_keeps_its_order_and_an_exception_loses_no_report():
    script = """
print("a", end="", flush=True)
others.talk(queue, (1,), None, cl.Buffer(context, 0, 4))
print("c", flush=True)
late()
raise ValueError
"""
    finished = igcdbg("run", *python(script))
    assert finished.stdout == "abc\n" and faulty_kernels(finished.stderr) == ["late"]
    assert re.search(r"made by\n +late at <string>:\d+\n +<module> at", finished.stderr)


def test_raise_waits_for_a_long_launch():
    finished = igcdbg("run", "--raise", *python("late()\nprint('went on')"))
    assert finished.stdout == "" and "KernelError: kernel late: write" in finished.stderr


def test_a_time_out_reaches_the_thread_that_launched_and_a_loop_that_polls():
    script = """
def wait():
    try:
        flag = hold()
        queue.finish()
    except RuntimeError as error:
        print(threading.current_thread().name, error)
thread = threading.Thread(target=wait, name="other")
thread.start()
thread.join()
try:
    flag = hold()
    while not flag[1]: pass
except RuntimeError as error:
    print("main", error)
print(fine())
"""
    finished = igcdbg("run", "--timeout", "0.3", *python(script))
    assert finished.stdout.splitlines() == [
        "other kernel hold: timed out after 0.3 s",
        "main kernel hold: timed out after 0.3 s",
        "[7, 7, 7, 7]",
    ]


def test_ctrl_c_stops_a_launch_that_nobody_waits_for():
    script = "flag = hold()\nprint(os.getpid(), flush=True)\nwhile not flag[1]: time.sleep(0.01)"
    with start_run(*python(script)) as process:
        try:
            pid = int(process.stdout.readline())
            wait_until_emulating(process)
            os.kill(pid, signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert "kernel hold: interrupted" in errors and "KeyboardInterrupt" in errors
    assert "KernelError" not in errors


def test_a_report_fails_the_test_that_did_not_wait(tmp_path):
    tests = """
import pytest
def test_late(): late()
def test_next(): fine()
def test_alarm():
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("too slow"))
    program.spin(queue, (192,), (64,), cl.Buffer(context, 0, 8))
    signal.setitimer(signal.ITIMER_REAL, 0.3)
def test_last(): fine()
"""
    (tmp_path / "test_it.py").write_text(PRELUDE + tests)
    finished = igcdbg("run", OPENCL_PYTHON, "-m", "pytest", "-q", cwd=tmp_path)
    assert re.findall(r"^FAILED \S+::(\w+)", finished.stdout, re.M) == ["test_late", "test_alarm"]
    assert "2 passed" in finished.stdout


def test_a_report_comes_under_the_cell_that_did_not_wait():
    script = """
import contextlib, io
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance(user_ns=globals().copy())
for cell in "late()", "values = fine()":
    with contextlib.redirect_stderr(io.StringIO()) as shown:
        shell.run_cell(cell)
    print("kernel late: write" in shown.getvalue())
"""
    assert igcdbg("run", *python(script)).stdout == "True\nFalse\n"
