"""igcdbg run: its arguments, its exit status, and what it leaves behind."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from tools import IGCDBG, OPENCL_PYTHON, SAMPLES, igcdbg, wait_until_emulating

ENDLESS = """
import os, pyopencl as cl
context = cl.create_some_context(interactive=False)
kernel = cl.Program(context, "kernel void k(volatile global int *a) { while (!*a); }").build().k
print(os.getpid(), flush=True)
kernel(cl.CommandQueue(context), (1,), None, cl.Buffer(context, 0, 4))
"""


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 7", 7), ("kill -KILL $$", 137)])
def test_the_programs_status_is_passed_on(script, status):
    assert igcdbg("run", "sh", "-c", script).returncode == status


def test_arguments_and_streams_are_the_programs():
    script = 'printf "%s|" "$@"; cat; echo oops >&2'
    command = [IGCDBG, "run", "sh", "-c", script, "sh", "--device", "a b", "$HOME"]
    finished = subprocess.run(command, input="typed", capture_output=True, text=True)
    assert (finished.stdout, finished.stderr) == ("--device|a b|$HOME|typed", "oops\n")


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ([], "name a program to run"),
        (["--frobnicate", "true"], "unrecognized option '--frobnicate'"),
        (["--device", "gtx", "true"], "'gtx' is not an emulated device; the choices are:"),
        *((["--timeout", bad, "true"], "seconds above 0") for bad in ("0", "-1", "2s", "nan", "")),
        (["--raise", "--replay", "bug.zip"], "--raise needs a program"),
        (["no-such-program"], "cannot run no-such-program: No such file"),
        (["--dump-dir", "/dev/null", "true"], "cannot keep dumps in /dev/null"),
    ],
)
def test_bad_usage(arguments, complaint):
    finished = igcdbg("run", *arguments)
    assert finished.returncode == 2
    assert complaint in finished.stderr


def test_the_users_settings_win():
    script = "echo $IGCDBG_BUILD_OPTIONS"
    assert igcdbg("run", "sh", "-c", script).stdout == "-g\n"
    assert igcdbg("run", "sh", "-c", script, env={"IGCDBG_BUILD_OPTIONS": "-w"}).stdout == "-w\n"


@pytest.mark.smoke
def test_dumps_are_kept_only_where_asked_and_never_overwritten(tmp_path):
    dumps, temporary = tmp_path / "new" / "dumps", tmp_path / "tmp"
    temporary.mkdir()
    for _ in range(2):
        command = ["--dump-dir", dumps, OPENCL_PYTHON, SAMPLES / "opencl_sum.py"]
        assert igcdbg("run", *command, env={"TMPDIR": temporary}).returncode == 0
    for suffix in ("asm", "dbg", "elf"):
        folders = sorted(path.parent.name for path in dumps.glob(f"*/*entry_0001.{suffix}"))
        assert folders == ["build-001", "build-002"]
    assert not list(temporary.iterdir())


def test_orphans_do_not_outlive_the_run():
    orphan = igcdbg("run", "sh", "-c", "sleep 600 & echo $!").stdout.strip()
    assert orphan and not Path("/proc", orphan).exists()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_an_endless_kernel_and_leaves_nothing(tmp_path, ending):
    with subprocess.Popen(
        [IGCDBG, "run", OPENCL_PYTHON, "-c", ENDLESS],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        program = process.stdout.readline().strip()
        try:
            wait_until_emulating(process)
            process.send_signal(ending)
            assert process.wait(60) != 0
        finally:
            process.kill()
    assert program and not Path("/proc", program).exists()
    assert not list(tmp_path.iterdir())
