"""Runs the scripts of samples/ and tests/gdb/. Their values are worked out by hand."""

import pytest
from tools import NUMBA_PYTHON, OTHER_GDBS, ROOT, SAMPLES, igcdbg

SCRIPTS = sorted([*SAMPLES.glob("*.test"), *ROOT.glob("tests/gdb/*.test")])
# Numba takes seconds to start, so other GDBs get only one script that uses it.
QUICK = [path for path in SCRIPTS if "VIRTUAL_ENV" not in path.read_text()]
# This one traces a long loop, and two_levels.test has `why` too.
QUICK.remove(ROOT / "tests/gdb/why.test")


def assert_pass(*scripts, options=()):
    env = {"VIRTUAL_ENV": NUMBA_PYTHON.parent.parent}
    result = igcdbg("test", "--jobs", 1, *options, *scripts, env=env, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("\nok ") == len(scripts)


def case_of(script):
    marks = [pytest.mark.smoke] if script.name == "opencl_sum.test" else []
    return pytest.param(script, id=script.name, marks=marks)


@pytest.mark.parametrize("script", [case_of(script) for script in SCRIPTS])
def test_script(script, request):
    if script.name.startswith("triton"):
        request.getfixturevalue("triton_python")
    assert_pass(script)


@pytest.mark.parametrize("gdb", OTHER_GDBS, ids=lambda path: path.parent.parent.name)
def test_another_gdb(gdb):
    assert_pass(*QUICK, SAMPLES / "two_levels.test", options=["--gdb", gdb])


def test_each_sample_that_runs_has_a_script():
    missing = {
        path.stem for path in SAMPLES.glob("*.py") if path.with_suffix(".test") not in SCRIPTS
    }
    assert missing == {"dppy_2021_sum"}
