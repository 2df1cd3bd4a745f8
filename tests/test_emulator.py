"""Real machine code from IGC, run in the emulator, against NumPy."""

import json
from functools import cache

import pytest
from emulator_kernels import CASES
from tools import OPENCL_PYTHON, ROOT, igcdbg

KERNELS = ROOT / "tests" / "emulator_kernels.py"
# What each device is documented to lack.
ABSENT = {
    "pvc": {"sub_group_size_8"},
}


@cache
def results(device, options):
    finished = igcdbg("run", "--device", device, "--", OPENCL_PYTHON, KERNELS, options, timeout=600)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("options", ["", "-cl-opt-disable"], ids=["optimised", "unoptimised"])
@pytest.mark.parametrize("device", ABSENT)
def test_kernel_agrees_with_numpy(device, options, name):
    absent = ABSENT[device] | ({"sub_group_size_32"} if options else set())
    expected = "unsupported" if CASES[name].extension in absent else "ok"
    assert results(device, options)[name] == expected
