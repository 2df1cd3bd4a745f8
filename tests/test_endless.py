"""Endless kernels under igcdbg run: --timeout, signals and progress. Also --raise."""

import contextlib
import os
import re
import signal

import pexpect
import pytest
from tools import IGCDBG, NUMBA_PYTHON, OPENCL_PYTHON, ROOT, igcdbg, start_run, wait_until_emulating

LINES = (ROOT / "tests/launches.py").read_text().splitlines()
OVERRUN, SPINNING, WAITING = (
    next(number for number, line in enumerate(LINES, 1) if line.endswith(f"// {word}"))
    for word in ("overrun", "spinning", "waiting")
)


@pytest.fixture(autouse=True)
def launches(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    monkeypatch.setenv("IGCDBG_PYTHON", "strict")


def python(script):
    return [str(OPENCL_PYTHON), "-c", f"from launches import *\nimport signal, threading\n{script}"]


def catch(statement):
    """Then it launches again."""
    return f"""
try:
    {statement}
except BaseException as error:
    print("caught", repr(error), error.__context__)
print(fine())
"""


def assert_stands_still(text, reason):
    """Work items 69 to 71 spin, and the 61 others of their group have come to the barrier."""
    assert text.count(f"igcdbg: kernel spin: {reason}") == 1
    crowds = re.findall(r"(\d+) work items (\w+).* item \((\d+)\).*\n +#0 spin at .*:(\d+)", text)
    assert crowds[0] == ("3", "are", "69", str(SPINNING))
    assert sum(int(count) for count, *_ in crowds[1:]) == 61
    assert {(verb, line) for _, verb, _, line in crowds[1:]} == {("wait", str(WAITING))}


@contextlib.contextmanager
def spinning(*arguments):
    """Yields igcdbg's process and the program's pid, once the endless launch is under way."""
    with start_run(*arguments) as process:
        try:
            pid = int(process.stdout.readline().split()[-1])
            wait_until_emulating(process)
            yield process, pid
        finally:
            process.kill()


@pytest.mark.parametrize("options", [["--repeatable"], ["--check-races"]])
def test_timeout(options):
    finished = igcdbg("run", "--timeout", "1", *options, *python(catch("spin()")))
    assert_stands_still(finished.stderr, "timed out after 1 s")
    assert "of 3 work-groups, 1 had ended and 1 had not begun" in finished.stderr
    assert finished.stdout.splitlines()[1:] == [
        "caught KernelError('kernel spin: timed out after 1 s') None",
        "[7, 7, 7, 7]",
    ]
    assert finished.returncode == 1


def on_terminal(*arguments):
    return pexpect.spawn(
        str(IGCDBG),
        ["run", "--repeatable", *map(str, arguments)],
        env={**os.environ, "TERM": "xterm"},
        encoding="utf-8",
        timeout=60,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def press_ctrl_c_on_progress(terminal):
    """Gives what is shown after it."""
    terminal.expect(r"igcdbg: kernel spin: \d+ s, 1 of 3 work-groups done")
    terminal.sendintr()
    terminal.expect(pexpect.EOF)
    return terminal.before.replace("\r", "")


def test_a_launch_that_timed_out_can_be_captured_and_replayed(tmp_path):
    capture = tmp_path / "spin.zip"
    script = "try: spin()\nfinally: os._exit(5)"
    assert igcdbg("run", "--timeout", "1", "--capture", capture, *python(script)).returncode == 5
    finished = igcdbg("run", "--timeout", "1", "--replay", capture)
    assert_stands_still(finished.stderr, "timed out after 1 s")
    assert "spin, launch 2: was stopped" in finished.stdout and finished.returncode == 1
    with on_terminal("--replay", capture) as terminal:
        assert_stands_still(press_ctrl_c_on_progress(terminal), "interrupted")
    assert terminal.signalstatus == signal.SIGINT


def test_a_long_launch_that_ends_in_time_is_left_alone():
    """It outlasts a repeating timer."""
    script = """
source = '''kernel void count(volatile global int *a) {
    for (int i = 0; i < 3000000; i++) a[get_global_id(0)]++;
}'''
signal.signal(signal.SIGALRM, lambda *_: None)
count = cl.Program(context, source).build().count
signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
print(launch(count, 3, (1,)))
signal.setitimer(signal.ITIMER_REAL, 0)
"""
    finished = igcdbg("run", "--timeout", "600", *python(script))
    assert (finished.returncode, finished.stderr) == (0, "")
    assert finished.stdout == "[3000000, 3000000, 3000000, 0]\n"


@pytest.mark.parametrize(
    "number, handler, caught",
    [
        (signal.SIGINT, "signal.default_int_handler", "KeyboardInterrupt()"),
        (signal.SIGALRM, "lambda *_: 1 // 0", "ZeroDivisionError("),
        (signal.SIGTERM, "lambda *_: print('handled')", "handled\ncaught KernelError('kernel spin"),
    ],
)
def test_a_handled_signal_interrupts_the_launch(number, handler, caught):
    script = f"signal.signal({number:d}, {handler})" + catch("spin()")
    with spinning("--check-races", *python(script)) as (process, pid):
        os.kill(pid, number)
        output, errors = process.communicate(timeout=60)
    assert_stands_still(errors, "interrupted")
    assert caught in output and output.endswith(") None\n[7, 7, 7, 7]\n")
    assert process.returncode == 0


def test_ctrl_c_interrupts_another_threads_launch():
    script = """
import concurrent.futures
future = concurrent.futures.ThreadPoolExecutor().submit(spin)
try:
    future.result()
except KeyboardInterrupt:
    print(repr(future.exception()))
"""
    with spinning(*python(script)) as (process, _):
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=60)
    assert_stands_still(errors, "interrupted")
    assert output == "KernelError('kernel spin: interrupted')\n"
    assert process.returncode == 1


def test_ctrl_c_during_a_build_interrupts_the_launch_that_follows(tmp_path):
    """As in numba-dpex, no bytecode runs between the two. The compiler gets the signal too."""
    ocloc, flag = tmp_path / "ocloc", tmp_path / "flag"
    ocloc.write_text('#!/bin/sh\nrm flag 2>/dev/null && kill -INT $PPID $$\nexec ocloc "$@"\n')
    ocloc.chmod(0o755)
    script = f"""
import functools, operator
signal.signal(signal.SIGINT, signal.default_int_handler)
other = cl._cl._Program(context, SOURCE)
kernel = program.spin
kernel.set_args(buffer := cl.Buffer(context, 0, 8))
steps = [
    functools.partial(other._build, b"", context.devices),
    functools.partial(cl.enqueue_nd_range_kernel, queue, kernel, (192,), (64,)),
]
open({flag.name!r}, "w").close()
""" + catch("list(map(operator.methodcaller('__call__'), steps))")
    env = {"IGCDBG_OCLOC": ocloc, "IGCDBG_CACHE_MIB": 0}
    finished = igcdbg("run", *python(script), cwd=tmp_path, env=env)
    assert finished.stdout == "caught KeyboardInterrupt() None\n[7, 7, 7, 7]\n"
    assert finished.stderr.startswith("igcdbg: kernel spin: interrupted") and not flag.exists()


def test_an_endless_launch_does_not_hold_up_another_process():
    other = python("input()\nprint(fine(), flush=True)")
    script = "import subprocess, sys\nsubprocess.Popen(sys.argv[1:])\nspin()"
    with spinning(*python(script), *other) as (process, _):
        print(file=process.stdin, flush=True)
        assert process.stdout.readline() == "[7, 7, 7, 7]\n"


def test_a_terminal_shows_progress_and_takes_ctrl_c():
    with on_terminal(*python("spin()")) as terminal:
        shown = press_ctrl_c_on_progress(terminal)
    assert_stands_still(shown, "interrupted")
    assert shown.count("Traceback") == 1 and shown.endswith("KeyboardInterrupt\n")
    assert terminal.signalstatus == signal.SIGINT


def test_raise_in_any_thread():
    script = """
def attempt(function):
    try:
        function()
    except RuntimeError as error:
        print(error)
for function in (overrun, overrun, race):
    attempt(function)
thread = threading.Thread(target=attempt, args=[overrun])
thread.start()
thread.join()
print(fine())
"""
    finished = igcdbg("run", "--raise", "--check-races", *python(script))
    assert len(re.findall(rf"#0 fill at .*launches.py:{OVERRUN}\n", finished.stdout)) == 3
    assert finished.stdout.count("kernel race: data race in global memory") == 1
    assert finished.stdout.endswith("[7, 7, 7, 7]\n")
    assert re.fullmatch("igcdbg: the program went on after 4 launches .*\n", finished.stderr)
    assert finished.returncode == 1


def test_one_exception_has_the_reports_of_a_native_call():
    """As in a @dpjit function, no bytecode runs between the launches."""
    script = """
kernels = [program.fill, program.race] + [program.fill] * 100
buffer = cl.Buffer(context, 0, 16)
for kernel in kernels:
    kernel.set_args(buffer)
def attempt():
    try:
        list(map(cl.enqueue_nd_range_kernel, [queue] * 102, kernels, [(5,)] * 102, [None] * 102))
    except RuntimeError as error:
        print(error, end="|")
attempt()
threading.Thread(target=attempt).start()
"""
    finished = igcdbg("run", "--raise", "--check-races", *python(script))
    main, other, _ = finished.stdout.split("|")
    for text in (main, other):
        assert re.findall(r"^kernel (\w+)", text, re.M)[:3] == ["fill", "race", "fill"]
        assert text.endswith("\nthe reports of later launches are not shown")
        assert text.count("not shown") == 1


def test_raise_ends_a_program_at_the_launch_even_without_the_package():
    script = "overrun()\nprint('went on')"
    finished = igcdbg("run", "--raise", *python(script), env={"IGCDBG_PYTHON": "0"})
    assert (finished.returncode, finished.stdout) == (1, "")
    assert finished.stderr.count("kernel fill: write of 4 bytes") == 1
    assert "cl.enqueue_copy" not in finished.stderr


def test_numba_and_dpnp_get_clean_exceptions(tmp_path):
    (tmp_path / "main.py").write_text("""\
import dpctl.tensor, dpnp, numba_dpex as dpex
@dpex.kernel(debug=True)
def collatz(item, a):
    n = a[item.get_id(0)]
    while n != 1: n = n // 2 if n % 2 == 0 else 3 * n + 1
    a[item.get_id(0)] = n
def steps(values, count):
    a = dpnp.asarray(values)
    dpex.call_kernel(collatz, dpex.Range(count), a)
    return a
def dangling():
    a = dpnp.ones(4)
    interface = {**a.get_array().__sycl_usm_array_interface__, "shape": (4096,)}
    view = dpctl.tensor.asarray(type("View", (), {"__sycl_usm_array_interface__": interface})())
    return dpnp.asarray(view) + 1
for attempt in (lambda: steps([6, 0], 2), lambda: steps([6, 7], 3), dangling):
    try:
        attempt()
    except RuntimeError as error:
        print("caught", error)
@dpex.device_func
def settle(n):
    while n != 1: n = n // 2 if n % 2 == 0 else 3 * n + 1
    return n
@dpex.kernel
def plain(item, a):
    a[item.get_id(0)] = settle(a[item.get_id(0)])
try:
    dpex.call_kernel(plain, dpex.Range(2), dpnp.asarray([8, 0]))
except RuntimeError as error:
    print("caught", error)
@dpex.kernel
def prints(item, a): print(a[0])
dpex.call_kernel(prints, dpex.Range(1), dpnp.asarray([1]))
print(steps([6, 27], 2))
""")
    finished = igcdbg("run", "--raise", "--timeout", "1", NUMBA_PYTHON, "main.py", cwd=tmp_path)
    _, endless, bad_index, library, plain = finished.stdout.split("caught ")
    assert endless.startswith("kernel collatz: timed out after 1 s")
    assert re.search(r"is running: work item \(1\).*\n +#0 collatz at main.py:5\n", endless)
    assert bad_index.startswith("kernel collatz: IndexError: index 2 is out of bounds")
    assert "dangling at main.py:15" in library and plain.endswith("[1 1]\n")
    assert re.search(r"item \(1\).*\n +#0 settle at main.py:23\n +#1 plain at main.py:27\n", plain)
    assert "a kernel's output is lost: IGC has not put its format" in finished.stderr
    assert finished.returncode == 1
