"""Real pytest under igcdbg run: a report fails the test that launched the kernel."""

import os
import re
import signal
import subprocess
import xml.etree.ElementTree as ET

import pytest
from tools import IGCDBG, OPENCL_PYTHON, ROOT, igcdbg, wait_until_emulating

FILL = "kernel fill: write of 4 bytes"
SUITE = """
import multiprocessing, os, subprocess, sys, threading, unittest
from unittest import mock
import pytest
from launches import *

def test_fine(): assert fine() == [7] * 4
def test_fault(): overrun()
@pytest.mark.parametrize("count", [5, 4, 6])
def test_again(count): launch(program.fill, count)
def test_race(): race()
def test_loop():
    for _ in range(3): overrun()
def test_wrong_too(): assert overrun() == []
def test_skips(): overrun(); pytest.skip("too late")
@pytest.fixture
def bad_setup(): overrun()
@pytest.fixture
def bad_teardown(): yield; overrun()
def test_setup(bad_setup): pass
def test_teardown(bad_teardown): pass
def test_thread():
    thread = threading.Thread(target=overrun)
    thread.start(); thread.join()
def test_child():
    subprocess.run([sys.executable, "-c", "import launches; launches.overrun()"], check=True)
def test_mocked(monkeypatch):
    for each in [module for name, module in sys.modules.items() if name != "posix"]:
        if "listdir" in getattr(each, "__dict__", ()): monkeypatch.setattr(each, "listdir", None)
    monkeypatch.setattr("builtins.open", None)
    with mock.patch.dict(os.environ, clear=True): overrun()
@pytest.mark.xfail(strict=True)
def test_known(): overrun()
@pytest.mark.xfail(raises=ValueError)
def test_other_than_known(): overrun()
class Old(unittest.TestCase):
    def test_case(self): overrun()
    def test_case_skips(self): overrun(); self.skipTest("too late")
def test_last(): fine()
"""


@pytest.fixture
def suite(tmp_path, monkeypatch):
    """Writes a test file. The function that it returns gives each test's outcome and text."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    monkeypatch.setenv("IGCDBG_PYTHON", "strict")
    monkeypatch.setenv("PYTEST_ADDOPTS", "--junitxml=results.xml -p no:cacheprovider")
    monkeypatch.setenv("COLUMNS", "200")

    def results():
        cases = ET.parse("results.xml").iter("testcase")
        return {
            case.get("name"): (case[0].tag, case[0].text) if len(case) else ("passed", "")
            for case in cases
        }

    def write(text):
        (tmp_path / "test_kernels.py").write_text(text)
        return results

    return write


def outcomes(results):
    return {name: outcome for name, (outcome, _) in results.items()}


@pytest.mark.parametrize(
    "command, env",
    [
        (["-m", "pytest", "-n", "2"], {}),
        (["-c", "import pytest; pytest.main(['-s'])"], {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1}),
    ],
    ids=["xdist", "main"],
)
def test_each_report_fails_its_own_test(suite, command, env):
    read = suite(SUITE)
    finished = igcdbg("run", "--check-races", OPENCL_PYTHON, *command, env=env)
    results = read()
    others = {name: outcome for name, outcome in outcomes(results).items() if outcome != "failure"}
    assert len(results) == 19 and others == {
        "test_fine": "passed",
        "test_again[4]": "passed",
        "test_last": "passed",
        "test_setup": "error",
        "test_teardown": "error",
        "test_known": "skipped",
    }
    for name, (outcome, text) in results.items():
        wanted = "kernel race: data race" if name == "test_race" else FILL
        assert outcome in ("passed", "skipped") or text.count(wanted) == 1, name
    assert "test_fault at test_kernels.py:8\n" in results["test_fault"][1]
    assert "again in 2 later launches" in results["test_loop"][1]
    assert "assert [7, 7, 7, 7] == []" in results["test_wrong_too"][1]
    assert "FAILED test_kernels.py::test_fault - kernel fill: write" in finished.stdout
    assert "<string>" not in results["test_fault"][1]
    assert finished.returncode == 1
    # That of the expected failure.
    assert re.findall(r"(test_\w+) at test_kernels", finished.stderr) == ["test_known"]


def test_the_limit_of_reports_is_for_each_test(suite):
    writes = "".join(f"if (n == {i} || n < 0) a[{100 + 9 * i}] = {i};\n" for i in range(55))
    read = suite(f"""
import pytest
from launches import *
many = cl.Program(context, '''kernel void many(volatile global int *a, int n) {{
{writes}}}''').build().many
@pytest.mark.parametrize("n", [*range(55), -1])
def test_one(n): many(queue, (1,), None, cl.Buffer(context, 0, 4), np.int32(n))
""")
    igcdbg("run", OPENCL_PYTHON, "-m", "pytest")
    counts = [text.count("kernel many: write") for _, text in read().values()]
    assert counts == [1] * 55 + [50]
    assert read()["test_one[-1]"][1].endswith("5 more reports are not shown")


def test_with_a_plugin_that_runs_the_tests_itself(suite, tmp_path):
    """As pytest-forked and pytest-rerunfailures do."""
    read = suite("from launches import *\ndef test_it(): overrun()")
    (tmp_path / "conftest.py").write_text("""
import pytest, _pytest.runner
@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item, nextitem):
    return _pytest.runner.pytest_runtest_protocol(item, nextitem)
""")
    igcdbg("run", OPENCL_PYTHON, "-m", "pytest")
    assert FILL in read()["test_it"][1]


def test_an_expected_failure_hides_a_fault_only_with_raise(suite):
    suite(SUITE)
    command = [OPENCL_PYTHON, "-m", "pytest", "-rx", "test_kernels.py::test_known"]
    finished = igcdbg("run", *command)
    assert (finished.returncode, finished.stderr.count(f"igcdbg: {FILL}")) == (1, 1)
    assert "1 xfailed" in finished.stdout and FILL in finished.stdout
    finished = igcdbg("run", "--raise", *command)
    assert (finished.returncode, finished.stderr) == (0, "")


def test_reports_that_belong_to_no_test_are_printed(suite):
    read = suite("""
import atexit
from launches import *
overrun()
atexit.register(race)
def test_fine(): fine()
""")
    finished = igcdbg("run", "--check-races", OPENCL_PYTHON, "-m", "pytest")
    assert outcomes(read()) == {"test_fine": "passed"}
    assert re.findall(r"igcdbg: kernel (\w+)", finished.stderr) == ["fill", "race"]
    assert finished.returncode == 1


@pytest.mark.parametrize(
    "options, ending",
    [([], "os._exit(0)"), ([], "\ndef test_next(): os._exit(0)"), (["-p", "no:igcdbg"], "")],
    ids=["dies", "dies later", "no plugin"],
)
def test_a_report_that_pytest_does_not_show_is_not_lost(suite, options, ending):
    suite(f"from launches import *\ndef test_it(): overrun(); {ending}")
    finished = igcdbg("run", OPENCL_PYTHON, "-m", "pytest", *options)
    assert (finished.returncode, finished.stderr.count(f"igcdbg: {FILL}")) == (1, 1)
    assert FILL not in finished.stdout


def test_raise_and_timeout(suite):
    read = suite("""
import pytest, threading
from launches import *
def test_fault(): overrun()
def test_caught():
    with pytest.raises(RuntimeError, match="outside every allocation"): overrun()
def test_thread():
    thread = threading.Thread(target=overrun)
    thread.start(); thread.join()
def test_endless(): spin()
def test_last(): fine()
""")
    finished = igcdbg("run", "--raise", "--timeout", "1", OPENCL_PYTHON, "-m", "pytest")
    results = read()
    assert [name for name in results if results[name][0] == "passed"] == [
        "test_caught",
        "test_last",
    ]
    assert results["test_fault"][1].count(FILL) == results["test_thread"][1].count(FILL) == 1
    assert results["test_endless"][1].count("3 work items are running") == 1
    assert (finished.returncode, finished.stderr) == (1, "")


def test_pytest_timeout_ends_a_launch(suite):
    read = suite("from launches import *\ndef test_endless(): spin()\ndef test_next(): fine()")
    command = [IGCDBG, "run", OPENCL_PYTHON, "-m", "pytest", "-qs", "--timeout", "600"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            pid = int(process.stdout.readline().split()[-1])
            wait_until_emulating(process)
            # Its alarm, sent early: on a busy machine a short one might come before the launch.
            os.kill(pid, signal.SIGALRM)
            process.communicate(timeout=60)
        finally:
            process.kill()
    assert outcomes(read()) == {"test_endless": "failure", "test_next": "passed"}
    text = read()["test_endless"][1]
    assert "Timeout" in text and "3 work items are running" in text and "KernelError" not in text
