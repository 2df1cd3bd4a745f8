"""Where the programs under test are, and how to run them."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "samples"
SHARED = ROOT.parent / "shared"
BUILD = Path(os.environ.get("IGCDBG_TEST_BUILD", ROOT / "build")).resolve()
IGCDBG = BUILD / "igcdbg"
# numba-dpex lives in a virtual environment; PyOpenCL is the distribution's.
NUMBA_PYTHON = Path(os.environ.get("IGCDBG_TEST_VENV", ROOT / ".venv")) / "bin" / "python"
OPENCL_PYTHON = Path("/usr/bin/python3")
# For the `device` fixture.
DEVICES = ["skl", "tgllp", "dg2", "pvc", "bmg-igc2"]
# All builds share what they compile, and leave the user's own cache alone.
os.environ.setdefault("IGCDBG_CACHE_DIR", str(ROOT / "build" / "compiled"))
# Besides the distribution's. ./check installs these, and any other that is put here is tried too.
CONDA = ROOT / ".conda"
OTHER_GDBS = sorted(
    {CONDA / f"gdb-{version}/bin/gdb" for version in ("12.1", "15.1", "18.1")}
    | set(CONDA.glob("gdb-*/bin/gdb"))
)
# Triton is beside numba-dpex, and again with PyTorch.
TRITON_PYTHON = NUMBA_PYTHON
TORCH_PYTHON = CONDA / "torch/bin/python"
# The user's data folder, in which igcdbg-get-igc-2 leaves IGC 2.
DATA_HOME = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
GDB_ONEAPI = os.environ.get("GDB_ONEAPI") or shutil.which("gdb-oneapi")
# The only reasons for which a test may be skipped in CI.
NO_ONEAPI = "needs gdb-oneapi on PATH, or GDB_ONEAPI"
NO_SHARED = "needs the reference dumps in ../shared"
needs_oneapi = pytest.mark.skipif(not GDB_ONEAPI, reason=NO_ONEAPI)


def run(*command, env=None, timeout=120, **options):
    """Runs a command with extra environment variables, and captures its output as text."""
    return subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        stdin=None if "input" in options else subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        **options,
    )


def igcdbg(*arguments, **options):
    return run(IGCDBG, *arguments, **options)


def wait_until_emulating(process):
    """Returns when `igcdbg run` has been busy for a while, so a launch is under way."""

    def ticks():
        return int(Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11])

    enough = ticks() + os.sysconf("SC_CLK_TCK") // 4
    while ticks() < enough and process.poll() is None:
        time.sleep(0.05)


def start_run(*arguments, **options):
    """`igcdbg run` with pipes of text. SIGINT reaches it even if this process ignores that."""
    return subprocess.Popen(
        [IGCDBG, "run", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )
