"""What must hold on every GPU: launches, printf and debugging, with either compiler."""

import os
import re
import struct

import pytest
from tools import DEVICES, OPENCL_PYTHON, ROOT, SAMPLES, igcdbg, run

PROGRAMS = ROOT / "tests" / "programs"
on_each_device = pytest.mark.parametrize("device", [*DEVICES, "dg2-igc2"], indirect=True)
UNOPTIMISED = {"IGCDBG_BUILD_OPTIONS": "-g -cl-opt-disable"}


def run_program(device, name, *arguments, **options):
    return igcdbg("run", "--device", device, OPENCL_PYTHON, PROGRAMS / name, *arguments, **options)


@on_each_device
@pytest.mark.parametrize("env", [{}, UNOPTIMISED], ids=["optimised", "unoptimised"])
def test_limits_arguments_and_variables(device, env):
    finished = run_program(device, "features.py", env=env)
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.count("passed") == 7


@on_each_device
def test_debugging(device):
    commands = ["break opencl_sum.py:10 if left == 9", "run", "bt", "print total", "up", "print i"]
    words = [word for command in [*commands, "continue"] for word in ("-ex", command)]
    program = ["--args", OPENCL_PYTHON, "opencl_sum.py"]
    out = igcdbg("gdb", "--device", device, "-nx", "-batch", *words, *program, cwd=SAMPLES).stdout
    assert re.search(r"#0 +kernel_sum \(left=9, right=1\) at .*opencl_sum.py:10\n", out)
    assert re.search(r"#1 .* data_parallel_sum \(.*\) at .*opencl_sum.py:16\n", out)
    assert "$1 = 10\n" in out and "$2 = 9\n" in out and "exited normally" in out


# ---- printf ----

FORMATS = """\
plain 100%
-2     2|2    |+0002 0x1fe FFFFFFFE 20
-2 1 -2 65534 cZ
-2199023255552 18446744073709551614 2000000000
0.500000 2.00e+03 2e-06   -0.250|0x1p+0 inf -INF
text|    ab|cd    |ef
2,4,6,-8 fc,fd 0.5,1.0,1.5 -2,2199023255552 -14,14
spare
last
result 0
"""


@on_each_device
def test_printf_formats(device):
    assert run_program(device, "printing.py", "formats", 1).stdout == FORMATS


@on_each_device
def test_printf_in_a_called_function_keeps_the_work_items_order(device):
    printed = run_program(device, "printing.py", "items", 200, env=UNOPTIMISED).stdout
    expected = [f"item {i} of group {i // 20}" for i in range(0, 200, 3)]
    assert printed.splitlines() == [*expected, "result 7"]


def test_what_was_printed_before_a_fault_is_shown():
    finished = run_program("pvc", "printing.py", "fault", 1)
    assert finished.stdout.startswith("before\n") and finished.returncode == 1


def test_a_full_printf_buffer_is_reported():
    finished = run_program("pvc", "printing.py", "flood", 40000)
    *lines, result = finished.stdout.splitlines()
    assert lines == [f"{i} {','.join('2' * 16)}" for i in range(len(lines))]
    assert 20000 < len(lines) < 40000 and result == "result -1"
    assert "filled the printf buffer" in finished.stderr


# ---- Compilers ----


def test_a_device_that_the_compiler_lacks_names_the_cure():
    finished = igcdbg("run", "--device", "bmg", OPENCL_PYTHON, SAMPLES / "opencl_sum.py")
    assert re.search("igcdbg: ocloc cannot compile for bmg.* IGC 2.*IGCDBG_OCLOC", finished.stderr)


@pytest.mark.parametrize("options", [[], ["--device", "bmg"]])
def test_igc_2_as_the_systems_compiler_needs_no_setting(igc2, tmp_path, options):
    command = [*options, "--dump-dir", tmp_path, OPENCL_PYTHON, SAMPLES / "opencl_sum.py"]
    finished = igcdbg("run", *command, env={"PATH": f"{igc2.parent}:{os.environ['PATH']}"})
    assert finished.returncode == 0, finished.stderr
    assert list(tmp_path.glob("*/*.zeinfo")), "only newer compilers dump this file"


def describe_payload_of_2021():
    """As .ze_info. Offsets are those of the listing's table of inputs, counted from r4."""
    pointer = "arg_type: arg_bypointer, addrmode: stateless, addrspace: global, size: 8"
    return f"""
    kernels:
      - name: data_parallel_sum
        execution_env: {{simd_size: 8, grf_count: 128}}
        per_thread_payload_arguments: [{{arg_type: local_id, size: 96}}]
        per_thread_memory_buffers: [{{type: global, size: 8, is_simt_thread: true}}]
        payload_arguments:
          - {{arg_type: global_id_offset, offset: 0, size: 12}}
          - {{{pointer}, arg_index: 0, offset: 48}}
          - {{{pointer}, arg_index: 1, offset: 72}}
          - {{{pointer}, arg_index: 2, offset: 96}}
          - {{arg_type: private_base_stateless, offset: 200, size: 8}}
          - {{arg_type: enqueued_local_size, offset: 208, size: 12}}
    """


def test_the_machine_code_of_2021_adds(shared, tmp_path):
    (elf,) = (shared / "dumps" / "dppy-2021").glob("*.elf")
    skylake = 18
    (tmp_path / "info").write_text(describe_payload_of_2021())
    (tmp_path / "note").write_bytes(struct.pack("<III8sI", 8, 4, 1, b"IntelGT", skylake))
    edits = ["--rename-section=.text=.text.data_parallel_sum", "--add-section=.ze_info=info"]
    edits.append("--add-section=.note.intelgt.compat=note")
    assert run("llvm-objcopy", *edits, elf, "zebin", cwd=tmp_path).returncode == 0
    finished = run_program("skl", "kernel_of_2021.py", tmp_path / "zebin")
    assert (finished.stdout, finished.returncode) == ("c = a + b\n", 0), finished.stderr
