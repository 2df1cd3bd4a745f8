"""Fence flags, barriers that IGC removes, and memory that was never written."""

import re

import pytest
from bugs import verdicts
from bugs.race_verdicts import BUGS, PROGRAM
from tools import OPENCL_PYTHON, ROOT, igcdbg

pytestmark = pytest.mark.optimised_build

CORRECT = PROGRAM.with_name("race_correct.py")
PATTERNS = PROGRAM.with_name("race_patterns.py")
# One GPU with no fence for local memory, and each compiler.
BUILDS = pytest.mark.parametrize(
    "device, options",
    [("pvc", "-g"), ("skl", "-g"), ("bmg-igc2", "-g -cl-opt-disable")],
    indirect=["device"],
)


def check(device, options, *command):
    env = {"IGCDBG_BUILD_OPTIONS": options}
    return igcdbg("run", "--device", device, "--check-races", *command, env=env)


@BUILDS
def test_each_bug_has_one_report(device, options):
    finished = check(device, options, OPENCL_PYTHON, PROGRAM)
    missed = [bug.name for bug in BUGS if not verdicts.is_caught(bug, PROGRAM, finished.stderr)]
    assert not missed, finished.stderr
    assert (finished.stderr.count("igcdbg: "), finished.returncode) == (len(BUGS), 1)


@BUILDS
def test_correct_kernels_raise_no_report(device, options):
    finished = check(device, options, OPENCL_PYTHON, CORRECT)
    assert (finished.stderr, finished.stdout, finished.returncode) == ("", "all are right\n", 0)


FOLDED = """\
import pyopencl as cl
context = cl.create_some_context(interactive=False)
program = cl.Program(context, '''kernel void folded(global int *out) {
    int x;
    if (get_global_id(0) < 9)
        x = 5;
    out[get_global_id(0)] = x;
}''').build(["-Werror"])
program.folded(cl.CommandQueue(context), (32,), None, cl.Buffer(context, 0, 128)).wait()
"""


def test_a_variable_that_the_front_end_would_fold_is_reported(tmp_path):
    (tmp_path / "folded.py").write_text(FOLDED)
    result = igcdbg("run", "--check-races", "--", OPENCL_PYTHON, "folded.py", cwd=tmp_path)
    assert result.returncode == 1 and "never written" in result.stderr, result.stderr
    assert "in work item (9)" in result.stderr and "#0 folded at folded.py:7" in result.stderr
    assert "Warning" not in result.stderr


def test_the_screen_changes_no_report_and_no_result(tmp_path):
    """A launch that is captured gets the exact check alone."""
    runs = []
    for number, options in enumerate([["--capture", tmp_path / "c.zip"], ["--jobs", 4]]):
        reports = tmp_path / f"{number}.json"
        command = ["--report-json", reports, *options, OPENCL_PYTHON, PATTERNS]
        finished = igcdbg("run", "--check-races", *command)
        said = re.sub(r"igcdbg: captured .*\n", "", finished.stderr)
        runs.append((finished.stdout, said, reports.read_text()))
    assert runs[0] == runs[1]
    assert runs[0][0].count("\n") == 600
    assert all(f"data race in {memory} memory" in runs[0][1] for memory in ("local", "global"))


FILLED = """
import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
out, result = cl.Buffer(context, 0, 16), np.zeros(4, np.uint32)
cl.Program(context, '''
kernel void k(global uint *out, local uint *tile, int i)
{
    uint own[2000];
    own[i] = 1;
    out[0] = tile[i];
    out[1] = own[i + 1];
    out[2] = own[i];
}''').build().k(queue, (1,), None, out, cl.LocalMemory(64), np.int32(5))
cl.enqueue_copy(queue, result, out)
print(*map(hex, result))
"""


def test_new_memory_can_be_filled(tmp_path):
    script = tmp_path / "filled.py"
    script.write_text(FILLED)
    filled = igcdbg("run", "--fill-memory", "0xab", OPENCL_PYTHON, script)
    assert filled.stdout == "0xabababab 0xabababab 0x1 0xabababab\n"
    assert igcdbg("run", OPENCL_PYTHON, script).stdout == "0x0 0x0 0x1 0x0\n"
    for bad in ("256", "-1", "", "ff"):
        refused = igcdbg("run", "--fill-memory", bad, "true")
        assert refused.returncode == 2 and "from 0 to 255" in refused.stderr


@pytest.mark.parametrize("device", ["bmg-igc2"], indirect=True)
def test_a_literal_that_equals_the_id_of_another_functions_array_is_left_alone(device):
    """This generated kernel has one. A store to that array's record would make it endless."""
    worker = [OPENCL_PYTHON, ROOT / "bench/false_reports.py", device, "--first", "164", "--worker"]
    result = igcdbg("run", "--device", device, "--check-races", "--timeout", "10", *worker)
    assert (result.returncode, result.stderr) == (0, "")
