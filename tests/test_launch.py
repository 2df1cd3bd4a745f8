"""Kernels are launched, and calls refused, as by Intel's driver."""

import re

import pytest
from test_opencl import PROGRAMS, assert_all_pass, run_script
from tools import DEVICES, OPENCL_PYTHON, igcdbg


@pytest.mark.parametrize("device", [*DEVICES[:1], *DEVICES[2:]], indirect=True)
def test_payloads(device):
    program = PROGRAMS / "launch_rules.py"
    finished = igcdbg("run", "--device", device, OPENCL_PYTHON, program, timeout=600)
    assert (finished.returncode, finished.stderr) == (0, "")
    assert finished.stdout.count("passed ") == program.read_text().count("def check_")


def test_refusals_and_answers():
    assert_all_pass(OPENCL_PYTHON, "driver_rules.py")


def test_overruns_are_still_named_and_a_capture_keeps_the_allocation(tmp_path):
    body = '''
        program = build("""
        kernel void stage(global int *out, local int *a, local int *b, int i, int j)
        {
            local int own[4];
            own[*out] = 1; a[i] = 2; b[j] = 3;
            barrier(CLK_LOCAL_MEM_FENCE);
            *out = *own + *a + *b;
        }
        kernel void back(global int *p, int i) { *p = p[i]; }""")
        for indices in (4, 0), (0, 16):
            program.stage(queue, (1,), None, cl.Buffer(context, 0, 4), cl.LocalMemory(16),
                          cl.LocalMemory(64), *np.int32(indices))
        array = cl.fsvm_empty(context, 8, np.int32)
        array[:] = range(8)
        for i in -7, -6:
            program.back(queue, (1,), None, cl.SVM(array[6:]), np.int32(i))
    '''
    capture = tmp_path / "capture"
    finished = run_script(tmp_path, body, "--device", "dg2", "--capture", capture)
    expected = [
        "at offset 16 of argument 'a' (16 bytes)",
        "at offset 64 of argument 'b' (64 bytes)",
        "at offset -4 of argument 'p' (32 bytes)",
    ]
    for report in finished.stderr, igcdbg("run", "--replay", capture).stderr:
        assert re.findall(r"at offset .*?\)", report) == expected


def test_the_debugger_finds_work_items_of_an_uneven_group(tmp_path):
    script = tmp_path / "uneven.py"
    script.write_text('''import pyopencl as cl
context = cl.create_some_context(False)
cl.Program(context, """kernel void k(global int *out) {
    int code = 100 * get_global_id(1) + get_global_id(0);
    out[get_global_linear_id()] = code;
}""").build("-cl-std=CL3.0").k(
    cl.CommandQueue(context), (11, 6), (8, 4), cl.Buffer(context, 0, 264))
''')
    commands = [
        "tbreak uneven.py:5",
        "run",
        "work-item 9, 3",
        "print code",
        "work-item 10, 5",
        "print code",
    ]
    words = [word for command in commands for word in ("-ex", command)]
    finished = igcdbg("gdb", "-batch", *words, "--args", OPENCL_PYTHON, script)
    assert re.findall(r"^\$\d = (.*)", finished.stdout, re.M) == ["309", "510"], finished.stderr


@pytest.mark.parametrize("device", ["pvc-igc2"], indirect=True)
def test_assertions_and_barriers_across_groups(tmp_path, device):
    body = '''
        program = build("""
        void __devicelib_assert_fail(char *, char *, int, char *,
                                     long, long, long, long, long, long);
        global char text[] = "a[0] == 0", file[] = "k.cpp", function[] = "check";
        kernel void check(global int *a)
        { if (*a) __devicelib_assert_fail(text, file, 12, function, 0, 0, 0, 0, 0, 0); *a = 1; }
        void global_barrier();
        kernel void meet(global int *a) { atomic_inc(a); global_barrier(); a[1] = *a; }
        """, "-cl-std=CL3.0")
        out = cl.fsvm_empty(context, 2, np.int32)
        for kernel, size in ("check", 1), ("check", 1), ("meet", 64), ("meet", 128):
            try:
                cl.Kernel(program, kernel)(queue, (size,), (min(size, 64),), cl.SVM(out))
                print(out)
            except cl.Error as error:
                print(error.code)
    '''
    finished = run_script(tmp_path, body)
    assert finished.stdout.splitlines() == ["[1 0]", "-59", "[65 65]", "-48"]
    assert re.search(
        r"an assertion failed in kernel check: k.cpp:12: .*a\[0\] == 0", finished.stderr
    )
    assert "barrier across work-groups" in finished.stderr
    assert finished.returncode == 1


def test_double_is_emulated_on_request(tmp_path):
    body = """
        out = cl.fsvm_empty(context, 1, np.float64)
        out[0] = 3
        build("kernel void k(global double *a) { *a = 1 / *a; }").k(queue, (1,), None, cl.SVM(out))
        print(out[0] == 1 / 3, "cl_khr_fp64" in context.devices[0].extensions)
    """
    env = {"OverrideDefaultFP64Settings": 1, "IGC_EnableDPEmulation": 1}
    assert run_script(tmp_path, body, "--device", "dg2", env=env).stdout == "True True\n"
