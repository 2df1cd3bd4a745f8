"""Real machine code from IGC, run in the emulator, against NumPy."""

import json

import pytest
from emulator_kernels import CASES
from tools import DEVICES, OPENCL_PYTHON, ROOT, igcdbg

pytestmark = pytest.mark.optimised_build

KERNELS = ROOT / "tests" / "emulator_kernels.py"
# What each device is documented to lack.
ABSENT = {
    "skl": set(),
    "tgllp": {"cl_khr_fp64"},
    "dg2": {"cl_khr_fp64"},
    "pvc": {"sub_group_size_8"},
    "bmg": {"sub_group_size_8"},
}


def check(device, options, names):
    command = OPENCL_PYTHON, KERNELS, options, *names
    finished = igcdbg("run", "--device", device, "--", *command, timeout=600)
    assert finished.returncode == 0, finished.stderr
    absent = ABSENT[device] | ({"sub_group_size_32"} if options else set())
    expected = {name: "unsupported" if CASES[name].extension in absent else "ok" for name in names}
    assert json.loads(finished.stdout) == expected


@pytest.mark.parametrize("options", ["", "-cl-opt-disable"], ids=["optimised", "unoptimised"])
@pytest.mark.parametrize("device", DEVICES, indirect=True)
def test_kernels_agree_with_numpy(device, options):
    check(device, options, CASES)


@pytest.mark.parametrize("device", ["dg2-igc2", "pvc-igc2"], indirect=True)
def test_igc_2_polls_barriers_and_binds_buffers_in_its_own_way(device):
    check(device, "-cl-opt-disable", ["barriers", "recursion"])
    check(device, "", ["vectors", "global_atomics"])
