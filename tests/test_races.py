"""Fence flags, barriers that IGC removes, and memory that was never written."""

import pytest
from bugs import verdicts
from bugs.race_verdicts import BUGS, PROGRAM
from tools import OPENCL_PYTHON, igcdbg

CORRECT = PROGRAM.with_name("race_correct.py")
# One GPU with no fence for local memory, and each compiler. bench/false_reports.py has them all.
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
