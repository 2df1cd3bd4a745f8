"""Fixtures for the end-to-end tests. `./check` sets the variables that tools.py reads."""

import fcntl

import pytest
from tools import ROOT, SHARED, run


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the reference dumps in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def igc2(shared):
    """The ocloc of IGC 2, which is unpacked once and needs no installation."""
    folder = ROOT / "build" / "igc2"
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "bin" / "iga64").exists():
            fetched = run(shared / "tools" / "get-igc-2", folder, timeout=900)
            assert fetched.returncode == 0, fetched.stderr
    return folder / "bin" / "ocloc"


@pytest.fixture
def device(request, monkeypatch):
    """For indirect parameters: a device's name, followed by "-igc2" to compile with IGC 2."""
    name, _, compiler = request.param.partition("-")
    if compiler:
        monkeypatch.setenv("IGCDBG_OCLOC", str(request.getfixturevalue(compiler)))
    return name
