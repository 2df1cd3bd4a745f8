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
