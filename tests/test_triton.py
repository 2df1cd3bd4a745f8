"""Triton's kernels on the emulated GPU."""

from tools import igcdbg


def test_a_script_runs_unedited(triton_python, tmp_path):
    (tmp_path / "double.py").write_text(
        """
import numpy as np, triton, triton.language as tl
@triton.jit
def double(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, 2 * tl.load(x + i, mask=i < n), mask=i < n)
x = np.arange(500, dtype=np.float32)
double[(2,)](x, 500, BLOCK=256)
print(x.sum())
"""
    )
    result = igcdbg("run", "--", triton_python, tmp_path / "double.py")
    assert (result.returncode, result.stdout, result.stderr) == (0, f"{499 * 500}.0\n", "")
