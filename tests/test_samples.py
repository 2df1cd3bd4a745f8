"""Each sample compares its own result with NumPy's, and prints it afterwards. None may raise a
report, and each must replay from its capture."""

import pytest
from tools import NUMBA_PYTHON, OPENCL_PYTHON, SAMPLES, igcdbg

RUNNABLE = sorted(path.name for path in SAMPLES.glob("*.py") if "dppy" not in path.name)


@pytest.mark.parametrize("sample", RUNNABLE)
def test_sample_gives_numpys_result_and_replays(sample, tmp_path, request):
    python = OPENCL_PYTHON if sample.startswith("opencl") else NUMBA_PYTHON
    if sample.startswith("triton"):
        python = request.getfixturevalue("triton_python")
    result = igcdbg(
        "run", "--check-races", "--capture", tmp_path / "c.zip", "--", python, sample, cwd=SAMPLES
    )
    assert result.returncode == 0, result.stderr
    assert " = [" in result.stdout

    replayed = igcdbg("run", "--replay", "c.zip", cwd=tmp_path, env={"PATH": "/nonexistent"})
    assert (replayed.returncode, replayed.stderr) == (0, "")
    assert ": identical (" in replayed.stdout
