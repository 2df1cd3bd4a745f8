"""The emulator gives the wrong numbers that people saw on GPUs; see docs/conformance.md."""

from test_opencl import PROGRAMS
from tools import OPENCL_PYTHON, igcdbg


def test_numbers_of_the_reports():
    command = "run", "--device", "tgllp", OPENCL_PYTHON, PROGRAMS / "public_reports.py"
    lines = igcdbg(*command, env={"IGCDBG_TRAPS": 0}).stdout.splitlines()
    assert lines == ["doubling [2, 4, 6] [0, 0, 6]", "split 10 0"]
    plain = igcdbg(*command, env={"IGCDBG_BUILD_OPTIONS": "-cl-opt-disable"})
    assert plain.stdout.startswith("doubling [2, 4, 6] [2, 4, 6]\n")
