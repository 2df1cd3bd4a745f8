"""Full disks, killed processes and limits on memory: nothing is lost, and nothing is left over."""

import os
import shutil
import signal
import subprocess

import pytest
from tools import IGCDBG, OPENCL_PYTHON, ROOT, igcdbg, run

NO_SPACE = "No space left on device"
NEVER = 10**9
# Python and NumPy would take most of the time of each run.
SCRIPT = """\
import ctypes as c
cl = c.CDLL("libOpenCL.so.1")
def make(name, *arguments):
    getattr(cl, name).restype = c.c_void_p
    return c.c_void_p(getattr(cl, name)(*arguments, None))
platform, device, out, size = c.c_void_p(), c.c_void_p(), c.c_int(), c.c_size_t
cl.clGetPlatformIDs(1, c.byref(platform), None)
cl.clGetDeviceIDs(platform, size(4), 1, c.byref(device), None)
context = make("clCreateContext", None, 1, c.byref(device), None, None)
queue = make("clCreateCommandQueue", context, device, size(0))
source = c.c_char_p(b"kernel void k(global volatile int *a) { *a = %d; }" % 7)
program = make("clCreateProgramWithSource", context, 1, c.byref(source), None)
if cl.clBuildProgram(program, 0, None, None, None, None):
    raise SystemExit(3)
kernel = make("clCreateKernel", program, b"k")
buffer = make("clCreateBuffer", context, size(1), size(4), None)
cl.clSetKernelArg(kernel, 0, size(8), c.byref(buffer))
cl.clEnqueueNDRangeKernel(queue, kernel, 1, None, c.byref(size(1)), None, 0, None, None)
cl.clEnqueueReadBuffer(queue, buffer, 1, size(0), size(4), c.byref(out), 0, None, None)
print(out.value, flush=True)
"""


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "full-disk.so"
    built = run("gcc", "-shared", "-fPIC", "-o", library, ROOT / "tests/programs/full-disk.c")
    assert built.returncode == 0, built.stderr
    return library


class Disks:
    """TMPDIR, the cache and a folder for outputs, one of which fills up."""

    def __init__(self, folder, shim):
        self.folder, self.shim, self.counter = folder, shim, folder / "counter"
        (folder / "script.py").write_text(SCRIPT)
        for name in ("tmp", "cache", "out"):
            (folder / name).mkdir(0o700)

    def run(self, full, at, *flags, python=OPENCL_PYTHON, **env):
        self.counter.write_text("")
        env |= {
            "LD_PRELOAD": self.shim,
            "FULL_FOLDER": f"{self.folder / full}/",
            "FULL_AT": at,
            "FULL_COUNTER": self.counter,
            "TMPDIR": self.folder / "tmp",
            "IGCDBG_CACHE_DIR": self.folder / "cache",
            "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0",
            # One run of the compiler is enough.
            "IGCDBG_TRAPS": 0,
        }
        finished = igcdbg("run", *flags, python, "script.py", env=env, cwd=self.folder)
        assert not list((self.folder / "tmp").iterdir())
        return finished

    def writes(self, full, *flags):
        """The numbers of the writes of a run that has room: the first, the last and a few between,
        or all if IGCDBG_TEST_EVERY_WRITE is set."""
        finished = self.run(full, NEVER, *flags)
        assert (finished.returncode, finished.stdout) == (0, "7\n"), finished.stderr
        count = self.counter.stat().st_size
        assert count
        step = 1 if os.environ.get("IGCDBG_TEST_EVERY_WRITE") else count // 3 + 1
        return [*range(1, count, step), count]

    def files(self, name):
        paths = (self.folder / name).rglob("*")
        return {path: path.read_bytes() for path in paths if path.is_file()}

    def empty(self, name):
        shutil.rmtree(self.folder / name)
        (self.folder / name).mkdir(0o700)


@pytest.fixture
def disks(tmp_path, shim):
    return Disks(tmp_path, shim)


def test_a_full_dump_folder_fails_the_build_and_spares_the_cache(disks):
    flags = "--dump-dir", "out"
    writes = disks.writes("out", *flags)
    cache = disks.files("cache")
    for number in writes:
        disks.empty("out")
        finished = disks.run("out", number, *flags)
        assert finished.returncode == 3 and finished.stderr.count(NO_SPACE) == 1, number
        assert not disks.files("out") and disks.files("cache") == cache


def test_a_full_temporary_folder_fails_the_build_and_nothing_partial_is_cached(disks):
    # The last is igcdbg's own note of the source, which comes after the cache has a whole entry.
    writes = disks.writes("tmp")
    for number in writes:
        disks.empty("cache")
        finished = disks.run("tmp", number)
        assert finished.returncode != 0 and NO_SPACE in finished.stderr, number
        entries = [path for path in disks.folder.glob("cache/*/*") if path.is_file()]
        assert number == writes[-1] or not entries


def test_a_full_cache_is_reported_and_the_program_goes_on(disks):
    for number in disks.writes("cache"):
        disks.empty("cache")
        finished = disks.run("cache", number)
        assert (finished.returncode, finished.stdout) == (0, "7\n")
        assert finished.stderr.count(NO_SPACE) == 1
        assert len(disks.files("cache")) == number - 1


def test_an_empty_dump_is_noticed_on_a_disk_that_has_room_again(disks):
    compiler = disks.folder / "ocloc"
    compiler.write_text('#!/bin/sh\nocloc "$@" && truncate -s 0 /proc/self/fd/3/*.asm\n')
    compiler.chmod(0o755)
    finished = disks.run("out", NEVER, IGCDBG_OCLOC=compiler)
    assert finished.returncode == 3 and "the compiler could not write" in finished.stderr


def test_a_capture_that_cannot_be_written_leaves_the_old_one(disks):
    flags = "--capture", "out/capture"
    writes = disks.writes("out", *flags)
    old = disks.files("out")
    # The archive's size varies by a few bytes, so it may need one write less.
    assert len(writes) > 1
    for number in writes[:-1]:
        finished = disks.run("out", number, *flags, FULL_ONCE=1)
        assert finished.returncode == 2 and NO_SPACE in finished.stderr, number
        assert disks.files("out") == old


def test_a_report_that_cannot_reach_its_test_is_printed_with_the_reason(disks):
    mailbox = "import os; os.mkdir(os.environ['IGCDBG_SESSION'] + '/reports-%d' % os.getpid())\n"
    (disks.folder / "script.py").write_text(mailbox + SCRIPT.replace("*a = ", "a[1] = "))
    disks.run("tmp", NEVER)
    disks.run("tmp", NEVER)
    finished = disks.run("tmp", disks.counter.stat().st_size)
    assert "cannot go to its test" in finished.stderr and NO_SPACE in finished.stderr
    assert "kernel k: write of 4 bytes" in finished.stderr and finished.returncode == 1


def test_triton_goes_on_when_the_cache_is_full(disks, triton_python):
    (disks.folder / "script.py").write_text(
        "import numpy, triton, triton.language as tl\n"
        "@triton.jit\n"
        "def fill(x):\n"
        "    tl.store(x, 7)\n"
        "x = numpy.zeros(1, int)\n"
        "fill[(1,)](x)\n"
        "print(x[0])\n"
    )
    finished = disks.run("cache", 3, python=triton_python)
    assert (finished.returncode, finished.stdout) == (0, "7\n"), finished.stderr
    assert f"{NO_SPACE}; the kernel is not cached" in finished.stderr
    assert {path.stem for path in disks.files("cache")} - {"is-igc-2"} == {"fill"}


def test_a_killed_capture_leaves_no_file(tmp_path):
    command = [IGCDBG, "run", "--capture", "capture", OPENCL_PYTHON, "-c", SCRIPT + "input()"]
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_WRONLY))
        left_over = 0
    except OSError:
        left_over = 1
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
        assert process.stdout.readline() == b"7\n"
        process.send_signal(signal.SIGKILL)
    assert len(list(tmp_path.iterdir())) == left_over


def test_a_released_program_leaves_no_dumps():
    script = f"""{SCRIPT}
import glob, os
def count():
    print(len(glob.glob(os.environ["IGCDBG_SESSION"] + "/build-*")), flush=True)
def release():
    cl.clReleaseKernel(kernel)
    cl.clReleaseProgram(program)
if os.fork() == 0:
    release()
    os._exit(0)
os.wait()
count()
release()
count()
"""
    assert igcdbg("run", OPENCL_PYTHON, "-c", script).stdout == "7\n1\n0\n"


@pytest.mark.parametrize("is_stopped", [False, True])
def test_gdb_sees_the_end_of_a_program_that_is_killed_in_a_launch(tmp_path, is_stopped):
    """The kernel never ends. GDB's shell kills the program, at a stop or while it runs on."""
    script = SCRIPT.replace("*a = %d;", "while (*a != %d) {}")
    (tmp_path / "script.py").write_text(
        f"import os\nprint(os.getpid(), file=open('pid', 'w'), flush=True)\n{script}"
    )
    kill = "kill -9 $(cat pid)"
    commands = ["break k", "run", "delete"]
    commands += [f"shell {kill}" if is_stopped else f"shell (sleep 0.3; {kill}) &", "continue"]
    flags = [word for command in commands for word in ("-ex", command)]
    finished = igcdbg("gdb", "-batch", *flags, "--args", OPENCL_PYTHON, "script.py", cwd=tmp_path)
    assert "Breakpoint 1, " in finished.stdout, finished.stderr
    assert "terminated with signal SIGKILL" in finished.stdout, finished.stderr


@pytest.mark.address_limit
def test_it_works_in_16_gb_of_addresses(tmp_path):
    def limited(*arguments):
        shell = 'ulimit -v 16000000 && exec "$@"'
        return run("sh", "-c", shell, "sh", IGCDBG, "run", *arguments, cwd=tmp_path)

    script = f"""{SCRIPT}
def allocate():
    return make("clCreateBuffer", context, size(1), size(3 << 30), None)
print(all(cl.clReleaseMemObject(allocate()) == 0 for _ in range(20)))
print([bool(allocate()) for _ in range(6)][::5])
"""
    finished = limited("--check-races", "--capture", "capture", OPENCL_PYTHON, "-c", script)
    assert finished.stdout == "7\nTrue\n[True, False]\n", finished.stderr
    for replay in (
        limited("--replay", "capture"),
        igcdbg("run", "--replay", tmp_path / "capture"),
    ):
        assert "1 of 1 launch identical" in replay.stdout, replay.stderr
