"""In the default build, real GDB shows what CPython's tracer does: every line and every value."""

import re
import sys

import pytest
from tools import NUMBA_PYTHON, ROOT, igcdbg, run

PROOF = ROOT / "tests/proof"


@pytest.mark.parametrize(
    ("device", "kernels", "count"),
    [
        ("pvc", [PROOF / "tricky_kernels.py"], 5),
        ("bmg-igc2", ["--random", 1, "--count", 3], 3),
        ("bmg-igc2", [PROOF / "inlined_kernels.py"], 1),
    ],
    indirect=["device"],
    ids=["hand-written", "generated", "inlined"],
)
def test_gdb_agrees_with_the_tracer(device, kernels, count):
    command = [PROOF / "through_gdb.py", "--explain", "--device", device, *kernels]
    result = run(sys.executable, *command, timeout=600)
    assert re.fullmatch(
        rf"{count} kernels \(0 left out\): 0 wrong, 100.00% of [\d,]{{3,}} values shown, "
        r"100.00% of \d+ lines stop as in Python, 0 of \d+ stops unmatched\n",
        result.stdout,
    ), result.stdout + result.stderr


def test_float_literal_on_a_gpu_without_doubles():
    program = """
import dpnp, numba_dpex as dpex
def twice(item, a):
    a[0] *= 2.0
a = dpnp.asarray([1.5], dtype="f4")
dpex.call_kernel(dpex.kernel(twice), dpex.Range(1), a)
print(a)
"""
    command = ["gdb", "--device", "dg2", "-batch", "-ex", "run", "--args", NUMBA_PYTHON]
    result = igcdbg(*command, "-c", program, env={"IGCDBG_PYTHON": "strict"})
    assert "[3.]" in result.stdout, result.stdout + result.stderr


def test_adapter_steps_aside_for_another_numba(tmp_path):
    (tmp_path / "numba.py").write_text("__version__ = '0.61.2'")
    (tmp_path / "numba_dpex.py").write_text("import numba; __version__ = '0.23.0'")
    program = "import numba_dpex, sys; print([m in sys.modules for m in sys.argv[1:]])"
    command = ["gdb", "-batch", "-ex", "run", "--args", sys.executable, "-c", program]
    command += ["_igcdbg.numba", "_igcdbg.numba.patches"]
    result = igcdbg(*command, cwd=tmp_path, env={"IGCDBG_PYTHON": "strict"})
    assert result.stdout.splitlines()[0] == "[True, False]"
