"""Each sample compares its own result with NumPy's, and prints it afterwards."""

import pytest
from tools import NUMBA_PYTHON, OPENCL_PYTHON, SAMPLES, igcdbg

RUNNABLE = sorted(path.name for path in SAMPLES.glob("*.py") if "dppy" not in path.name)


@pytest.mark.parametrize("sample", RUNNABLE)
def test_sample_gives_numpys_result(sample):
    python = OPENCL_PYTHON if sample.startswith("opencl") else NUMBA_PYTHON
    result = igcdbg("run", "--", python, sample, cwd=SAMPLES)
    assert result.returncode == 0, result.stderr
    assert " = [" in result.stdout
