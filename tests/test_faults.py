"""Fault and race reports, on the seeded bugs and on correct kernels that resemble them."""

import re
import textwrap

import pytest
from bugs import verdicts
from bugs.verdicts import NUMBA_BUGS, NUMBA_PROGRAM, OPENCL_BUGS, OPENCL_PROGRAM
from tools import DEVICES, NUMBA_PYTHON, OPENCL_PYTHON, igcdbg

CORRECT = OPENCL_PROGRAM.with_name("opencl_correct.py")
UNOPTIMISED = {"IGCDBG_BUILD_OPTIONS": "-g -cl-opt-disable"}

PRELUDE = """
import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
out = cl.Buffer(context, 0, 40)
"""


def run_kernel(tmp_path, source, launches, *options, env=None):
    """The kernel is `k`, and begins on line 7 of k.py."""
    script = tmp_path / "k.py"
    source = textwrap.dedent(source)
    script.write_text(f'{PRELUDE}k = cl.Program(context, """{source}""").build().k\n{launches}')
    return igcdbg("run", *options, OPENCL_PYTHON, script, env=env, cwd=tmp_path)


def assert_all_caught(bugs, program, finished):
    missed = [bug.name for bug in bugs if not verdicts.is_caught(bug, program, finished.stderr)]
    assert not missed, finished.stderr
    assert finished.stderr.count("igcdbg: ") == len(bugs), finished.stderr
    assert finished.returncode == 1


@pytest.mark.parametrize("device", DEVICES, indirect=True)
def test_opencl_bugs(device):
    finished = igcdbg("run", "--device", device, "--check-races", OPENCL_PYTHON, OPENCL_PROGRAM)
    assert_all_caught(OPENCL_BUGS, OPENCL_PROGRAM, finished)


def test_opencl_bugs_without_optimisation():
    finished = igcdbg("run", "--check-races", OPENCL_PYTHON, OPENCL_PROGRAM, env=UNOPTIMISED)
    assert_all_caught(OPENCL_BUGS, OPENCL_PROGRAM, finished)


@pytest.mark.smoke
def test_only_faults_are_reported_unasked():
    faults = [bug for bug in OPENCL_BUGS if not {"race", "never"} & set(bug.phrases[0].split())]
    assert len(faults) == 24
    assert_all_caught(faults, OPENCL_PROGRAM, igcdbg("run", OPENCL_PYTHON, OPENCL_PROGRAM))


@pytest.mark.parametrize("device", DEVICES, indirect=True)
def test_bugs_of_calls(device):
    # For the last two, IGC builds this kernel with the size that it requires.
    bugs = verdicts.CALL_BUGS[: 1 if device in ("pvc", "bmg") else 2]
    command = "run", "--device", device, OPENCL_PYTHON, verdicts.CALL_PROGRAM
    stderr = igcdbg(*command, env={"IGCDBG_TRAPS": 0}).stderr
    assert all(verdicts.is_caught(bug, verdicts.CALL_PROGRAM, stderr) for bug in bugs), stderr
    assert stderr.count("igcdbg: kernel ") == len(bugs), stderr


@pytest.mark.parametrize("device", DEVICES, indirect=True)
def test_each_hardware_thread_has_private_memory_at_its_own_address(tmp_path, device):
    source = """
        __attribute__((noinline, annotate("igc-force-stackcall"))) int get(int *p) { return *p; }
        kernel void k(global long *a) {
            int i = get_global_id(0), own = i;
            barrier(CLK_LOCAL_MEM_FENCE);
            a[i] = get(&own) == i ? (long)&own : 0;
        }"""
    launch = """
size = k.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, context.devices[0])
places = np.zeros(3 * size, np.int64)
out = cl.Buffer(context, 0, places.nbytes)
k(queue, places.shape, (size,), out)
cl.enqueue_copy(queue, places, out)
print(places.all(), [len(set(group)) == size for group in places.reshape(3, -1)])
"""
    finished = run_kernel(tmp_path, source, launch, "--device", device)
    assert (finished.stderr, finished.stdout) == ("", "True [True, True, True]\n")


def test_numba_bugs():
    finished = igcdbg("run", "--check-races", NUMBA_PYTHON, NUMBA_PROGRAM, timeout=300)
    assert_all_caught(NUMBA_BUGS, NUMBA_PROGRAM, finished)
    assert "for axis 0 of 'row' with size 128" in finished.stderr


@pytest.mark.parametrize(
    "device, options",
    [("pvc", []), ("pvc", ["-cl-opt-disable"]), ("skl", []), ("bmg-igc2", [])],
    indirect=["device"],
)
def test_correct_kernels_raise_no_report(device, options):
    finished = igcdbg("run", "--device", device, "--check-races", OPENCL_PYTHON, CORRECT, *options)
    assert (finished.stderr, finished.stdout) == ("", "21 kernels are right\n")
    assert finished.returncode == 0


def test_repeats_in_later_launches_are_counted(tmp_path):
    source = "\nkernel void k(global int *a) { a[get_global_id(0)] = 7; }"
    finished = run_kernel(tmp_path, source, "for _ in range(50): k(queue, (10_000,), None, out)")
    lines = finished.stderr.splitlines()
    assert lines[2:8] == [
        "  in work item (10), local id (10) of group (0)",
        "    #0 k at k.py:7",
        "  9990 times in this launch",
        "  in launch 1, made by",
        "    <module> at k.py:8",
        "      for _ in range(50): k(queue, (10_000,), None, out)",
    ]
    assert len(lines) == 9 and lines[8].endswith("k.py:7: 489510 more times, in 49 later launches")
    assert finished.returncode == 1


def test_a_loop_that_waits_for_a_dropped_read_is_given_up(tmp_path):
    source = "\nkernel void k(volatile global int *a) { while (!a[get_global_id(0) + 10]); }"
    finished = run_kernel(tmp_path, source, "k(queue, (32,), None, out)")
    assert "0 bytes past its end" in finished.stderr and "given up after" in finished.stderr
    assert finished.returncode == 1


def test_traps_can_be_left_out(tmp_path):
    source = "\nkernel void k(global int *a) { int t[2] = {a[1], a[2]}; a[3] = t[a[0] + 2]; }"
    launch = "k(queue, (1,), None, out)"
    assert "outside private array 't'" in run_kernel(tmp_path, source, launch).stderr
    assert "'t'" not in run_kernel(tmp_path, source, launch, env={"IGCDBG_TRAPS": 0}).stderr


def test_a_vector_is_checked_against_the_array_whatever_its_size_and_type(tmp_path):
    source = """
    kernel void k(global int *a, int n)
    {
        int three[3] = {a[0], a[1], a[2]};
        ushort halves[7] = {a[0], 1, 2, 3, 4, 5, 6};
        half *h = (half *)halves;
        vstore_half(1.f, n + 6, h);
        vstorea_half3((float3)2, n + 1, h);
        a[4] = vload_half3(n + 1, h).z + vload_half(n + 6, h);
        vstore4((int4)a[3], 0, three);
        vstore_half(1.f, n + 7, h);
        a[5] = vload_half4(n + 1, h).x;
        vstorea_half3_rtz((float3)2, n + 2, h);
        a[6] = three[n] + halves[n];
    }"""
    stderr = run_kernel(tmp_path, source, "k(queue, (1,), None, out, np.int32(0))").stderr
    report = r"(\w+) of (\d+) bytes outside private array '(\w+)'.*?#0 k at k.py:(\d+)"
    assert sorted(re.findall(report, stderr, re.S), key=lambda found: found[3]) == [
        ("write", "16", "three", "15"),
        ("write", "2", "halves", "16"),
        ("read", "8", "halves", "17"),
        ("write", "6", "halves", "18"),
    ], stderr


def test_arguments_that_share_an_allocation(tmp_path):
    source = "\nkernel void k(global int *a, global int *b, int n) { a[n] = b[n] + 1; }"
    launches = """
whole = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(256, np.int32))
part, fixed = whole[128:256], whole.get_sub_region(512, 128, cl.mem_flags.READ_ONLY)
for a, b, n in (part, fixed, 31), (whole, fixed, 0), (part, part, 0), (fixed, part, 31):
    k(queue, (1,), None, a, b, np.int32(n))
result = np.zeros(256, np.int32)
cl.enqueue_copy(queue, result, whole)
print(np.flatnonzero(result), result.sum())
shared = cl.csvm_empty(context, 64, np.uint8)
k(queue, (1,), None, cl.SVM(shared[4:]), whole, np.int32(1))
k(queue, (1,), None, cl.SVM(shared[6:]), whole, np.int32(1))
"""
    finished = run_kernel(tmp_path, source, launches, "--capture", "c.zip")
    read_only, misaligned = verdicts.reports_of("k", finished.stderr)
    assert "in a read-only buffer" in read_only and "in launch 4," in read_only
    assert "which is not aligned" in misaligned and "in launch 6," in misaligned
    assert finished.stdout == "[  0  32  63 159] 5\n"
    replayed = igcdbg("run", "--replay", "c.zip", cwd=tmp_path)
    assert verdicts.reports_of("k", replayed.stderr) == [read_only, misaligned]


def debug(python, program, name, *commands, device="pvc"):
    options = [word for command in ("run", *commands) for word in ("-ex", command)]
    return igcdbg("gdb", "--device", device, "-batch", *options, "--args", python, program, name)


@pytest.mark.smoke
def test_gdb_stops_at_a_fault_and_goes_back_from_it():
    line, caller = verdicts.marked_lines(
        OPENCL_PROGRAM, "read_before_start", "read_before_start.caller"
    )
    commands = ["print i", f"break {caller}", "reverse-continue", "print i"]
    looks = ["print i", "print in[i]", "continue"]
    finished = debug(OPENCL_PYTHON, OPENCL_PROGRAM, "write_past_end", *looks)
    assert finished.stdout.count("SIGSEGV") == 1 and "$1 = 125\n$2 = 125\n" in finished.stdout
    assert "exited with code 01" in finished.stdout
    finished = debug(OPENCL_PYTHON, OPENCL_PROGRAM, "read_before_start", *commands)
    assert "4 bytes before its start" in finished.stdout + finished.stderr
    before, after = finished.stdout.split("$1 = 0\n")
    assert f"opencl_bugs.py:{line}\n" in before and f"opencl_bugs.py:{caller}\n" in after


@pytest.mark.parametrize(
    "name, signal, item",
    [
        ("zero_divisor", "SIGFPE", 77),
        ("misaligned_vector", "SIGBUS", 9),
        ("read_only_buffer", "SIGSEGV", 40),
    ],
)
def test_gdb_stops_with_the_signal_that_a_cpu_would_raise(name, signal, item):
    (line,) = verdicts.marked_lines(OPENCL_PROGRAM, name)
    shown = debug(OPENCL_PYTHON, OPENCL_PROGRAM, name, "print i").stdout
    assert signal in shown and f"opencl_bugs.py:{line}\n" in shown and f"$1 = {item}\n" in shown


def test_gdb_stops_at_a_wrong_sub_group_size_and_a_stack_overflow(monkeypatch):
    monkeypatch.setenv("IGCDBG_TRAPS", "0")
    finished = debug(OPENCL_PYTHON, verdicts.CALL_PROGRAM, "narrow_sub_group", device="dg2")
    assert "SIGABRT" in finished.stdout and "32 lanes, and" in finished.stdout + finished.stderr
    finished = debug(OPENCL_PYTHON, verdicts.CALL_PROGRAM, "stack_overflow", "bt -1")
    assert "SIGSEGV" in finished.stdout and "stack overflow" in finished.stdout + finished.stderr
    assert " in stack_overflow (" in finished.stdout


def test_gdb_stops_at_numbas_silent_error():
    (line,) = verdicts.marked_lines(NUMBA_PROGRAM, "bad_index")
    finished = debug(NUMBA_PYTHON, NUMBA_PROGRAM, "bad_index", "print i", "print value")
    assert "IndexError: index 128" in finished.stdout + finished.stderr
    assert f"numba_bugs.py:{line}\n" in finished.stdout
    assert "$1 = 126\n$2 = 126\n" in finished.stdout
