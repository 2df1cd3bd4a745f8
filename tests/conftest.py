"""Fixtures for the end-to-end tests, and the rules for leaving a test out."""

import os
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from tools import CONDA, DATA_HOME, NO_ONEAPI, NO_SHARED, ROOT, SHARED, TORCH_PYTHON, TRITON_PYTHON


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip(NO_SHARED)
    return SHARED


@pytest.fixture(scope="session")
def igc2():
    """The ocloc of IGC 2."""
    ocloc = DATA_HOME / "igcdbg/igc-2/bin/ocloc"
    if not ocloc.exists():
        pytest.skip("needs IGC 2, which scripts/igcdbg-get-igc-2 installs")
    return ocloc


@pytest.fixture(autouse=True)
def empty_data_folder(monkeypatch):
    """igcdbg finds no IGC 2 by itself, unless the test sets XDG_DATA_HOME."""
    monkeypatch.setenv("XDG_DATA_HOME", "/nonexistent")


@pytest.fixture(scope="session", autouse=True)
def hidden_level_zero():
    """SYCL loads the Level Zero driver even to use OpenCL, and ASan's runtime cannot start as the
    dependency of a dependency. The path is the same in each run, since it is in the cache's key."""
    folder = ROOT / "build/no-level-zero"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "libze_loader.so.1").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LD_LIBRARY_PATH", str(folder))
        yield


@pytest.fixture
def triton_python(igc2, empty_data_folder, monkeypatch):
    """A Python with Intel's Triton and NumPy. igcdbg then finds IGC 2 by itself."""
    if not any(TRITON_PYTHON.parent.parent.glob("lib/*/site-packages/triton")):
        pytest.skip("needs Triton, which ./check installs")
    monkeypatch.setenv("XDG_DATA_HOME", str(DATA_HOME))
    monkeypatch.setenv("IGCDBG_PYTHON", "strict")
    return TRITON_PYTHON


@pytest.fixture
def torch_python(triton_python):
    """The same with PyTorch, which takes two seconds more to start."""
    if not TORCH_PYTHON.exists():
        pytest.skip("needs PyTorch, which ./check installs if it has micromamba")
    return TORCH_PYTHON


@pytest.fixture
def device(request, monkeypatch):
    """For indirect parameters: a device's name, followed by "-igc2" to compile with IGC 2."""
    name, _, compiler = request.param.partition("-")
    if compiler:
        monkeypatch.setenv("IGCDBG_OCLOC", str(request.getfixturevalue(compiler)))
    return name


def pytest_runtest_setup(item):
    """Skips a test if one of its parameters is a path in .conda that is not there."""
    for value in item.callspec.params.values() if hasattr(item, "callspec") else ():
        if isinstance(value, Path) and value.is_relative_to(CONDA) and not value.exists():
            pytest.skip("needs conda-forge's packages, which ./check installs if it has micromamba")


def skip_reason(report):
    """None unless it was skipped. pytest counts an expected failure as skipped too."""
    if report.skipped and not hasattr(report, "wasxfail"):
        return report.longrepr[2].removeprefix("Skipped: ")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """In CI, a missing dependency is a failure."""
    report = (yield).get_result()
    reason = skip_reason(report)
    if os.environ.get("CI") == "true" and reason not in (None, NO_ONEAPI, NO_SHARED):
        report.outcome, report.longrepr = "failed", f"may not be skipped in CI: {reason}"


# The same for a whole file that is skipped.
@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    yield from pytest_runtest_makereport()


def pytest_terminal_summary(terminalreporter):
    """Names the tests that were left out, under each reason."""
    tests = defaultdict(Counter)
    for report in terminalreporter.stats.get("skipped", []):
        tests[skip_reason(report)][report.nodeid.partition("[")[0]] += 1
    for reason, counts in sorted(tests.items()):
        terminalreporter.write_line(f"Left out {counts.total()}, as each {reason}:", yellow=True)
        for name, count in sorted(counts.items()):
            terminalreporter.write_line(f"  {name}" + f" ({count} cases)" * (count > 1))
