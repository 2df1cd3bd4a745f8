"""Matrix instructions, bfloat16, 2-D blocks, split and named barriers, and assertions."""

import json
import re

import pytest
from tools import OPENCL_PYTHON, ROOT, igcdbg

pytestmark = pytest.mark.optimised_build

MATRICES = ROOT / "tests/programs/matrices.py"
BARRIERS = ROOT / "tests/gdb/split-barriers.py"
MAD = "subgroup_matrix_multiply_accumulate"
DG2 = {MAD: 32, "subgroup_split_matrix_multiply_accumulate": 9, "bfloat16_conversions": 1}
PVC = {MAD: 38, "bfloat16_conversions": 1}
WITH_IGC_2 = {**PVC, f"{MAD}_tf32": 5, "subgroup_2d_block_io": 14}


@pytest.mark.parametrize(
    ("device", "build_options", "options", "kernels"),
    [
        ("tgllp", "", [], {}),
        ("dg2", "", [], DG2),
        ("dg2-igc2", "-cl-opt-disable", [], DG2),
        ("pvc", "-cl-opt-disable", [], PVC),
        ("pvc-igc2", "", ["--check-races"], WITH_IGC_2),
        ("bmg-igc2", "", [], WITH_IGC_2),
    ],
    indirect=["device"],
)
def test_kernels_agree_with_numpy(device, build_options, options, kernels):
    command = OPENCL_PYTHON, MATRICES, build_options
    finished = igcdbg("run", "--device", device, *options, "--", *command)
    assert finished.returncode == 0, finished.stderr
    assert json.loads(finished.stdout) == kernels


def run_barriers(device, *kernels):
    command = OPENCL_PYTHON, BARRIERS, *kernels
    finished = igcdbg("run", "--device", device, "--check-races", *command)
    lines = (line.split(" ", 1) for line in finished.stdout.splitlines())
    return {name: json.loads(values) for name, values in lines}, finished


def lines_of_reports(finished):
    return [
        sorted(map(int, re.findall(r"split-barriers.cl:(\d+)", report)))
        for report in finished.stderr.split("igcdbg: ")[1:]
    ]


@pytest.mark.parametrize("device", ["tgllp-igc2", "bmg-igc2"], indirect=True)
def test_a_split_barrier_orders_what_is_before_its_arrival_and_after_its_wait(device):
    kernels = "split", "writes_after_arriving", "reads_before_waiting"
    results, finished = run_barriers(device, *kernels)
    assert results["split"] == [2 + 3 * (63 - i) + 3 for i in range(64)]
    assert lines_of_reports(finished) == [[25, 27], [33, 35]]
    assert finished.stderr.count("data race in local memory") == 2


@pytest.mark.parametrize("device", ["pvc", "bmg-igc2"], indirect=True)
def test_a_named_barrier_orders_only_its_own_sub_groups(device):
    results, finished = run_barriers(device, "named", "reads_the_other_half", "too_few_come")
    assert results["named"] == [(i ^ 16) + (i ^ 32) * (16 <= i < 48) for i in range(64)]
    # IGC gives a named barrier no line, so it has that of the code before it.
    assert lines_of_reports(finished) == [[64, 69], [75]]
    assert "2 of its 3 producers and 2 of its 3 consumers reach" in finished.stderr


def test_a_split_product_needs_both_sub_groups():
    results, finished = run_barriers("dg2", "fused", "half_a_pair")
    # Row 0 is from the even sub-group of a pair, and row 1 from the odd one.
    pairs = [i // 16 * 2 for i in range(64)]
    assert results == {"fused": [800 * (even + 1) + 8 * (even + 2) for even in pairs]}
    assert "(dpasw) that only one sub-group of a pair reaches" in finished.stderr
    assert lines_of_reports(finished) == [[92]]


def test_a_row_of_a_2d_block_that_leaves_its_buffer_is_reported(igc2, tmp_path):
    script = tmp_path / "k.py"
    script.write_text('''
import pyopencl as cl
context = cl.create_some_context(interactive=False)
k = cl.Program(context, """
    __attribute__((intel_reqd_sub_group_size(16))) kernel void k(global uint *matrix) {
        uint rows[8];
        intel_sub_group_2d_block_read_32b_8r16x1c(matrix, 64, 8, 64, (int2)0, rows);
        matrix[get_global_id(0)] = rows[0];
    }""").build().k
k(cl.CommandQueue(context), (16,), (16,), cl.Buffer(context, 0, 8 * 64 - 4)).wait()
''')
    finished = igcdbg("run", OPENCL_PYTHON, script, env={"IGCDBG_OCLOC": igc2})
    assert "read of 64 bytes" in finished.stderr and "k.py:7" in finished.stderr
    assert finished.returncode == 1


def test_tritons_print_and_assertion(triton_python):
    program = ROOT / "tests/programs/triton/asserting.py"
    finished = igcdbg("run", triton_python, "-B", program)
    assert "pid (0, 0, 0) idx ( 2) root: 1.414214\n" in finished.stdout
    assert len(finished.stdout.splitlines()) == 32
    report = f"in kernel roots: negative input\n  in program id (2, 1, 0) at {program}:14\n"
    assert f"RuntimeError: an assertion failed {report}" in finished.stderr
    assert finished.returncode == 1

    commands = "-ex", "run", "-ex", "pp program"
    finished = igcdbg("gdb", "-batch", *commands, "--args", triton_python, "-B", program)
    assert "SIGABRT" in finished.stdout
    assert re.search(r"\n14\s+tl.device_assert.*\n(.* = )?5\n", finished.stdout)
