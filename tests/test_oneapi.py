"""Sessions in the real gdb-oneapi. The values in oneapi/*.test are worked out by hand."""

import pytest
from oneapi.compare import compare_ways
from tools import (
    BUILD,
    GDB_ONEAPI,
    NUMBA_PYTHON,
    OPENCL_PYTHON,
    ROOT,
    SAMPLES,
    igcdbg,
    needs_oneapi,
)

pytestmark = needs_oneapi
on_known_devices = pytest.mark.parametrize("name", ["pvc", "dg2"])


def assert_passes(script, device_name):
    env = {
        "VIRTUAL_ENV": NUMBA_PYTHON.parent.parent,
        "COMMAND_FILE": BUILD / "igcdbg-oneapi.gdb",
        "READER": BUILD / "igcdbg-reader.so",
    }
    result = igcdbg(
        "test", "--gdb", GDB_ONEAPI, "--device", device_name, script, env=env, timeout=400
    )
    assert result.returncode == 0, result.stdout + result.stderr


@on_known_devices
@pytest.mark.parametrize("script", sorted(ROOT.glob("tests/oneapi/*.test")), ids=lambda p: p.stem)
def test_session(script, name):
    assert_passes(script, name)


def test_an_unknown_device_is_debugged_as_in_stock_gdb():
    assert_passes(SAMPLES / "opencl_sum.test", "tgllp")


@on_known_devices
@pytest.mark.parametrize(
    "sample", ["opencl_sum", "sum", "two_levels", "loop_branch", "local_memory"]
)
def test_values_equal_those_of_stock_gdb(sample, name):
    source = SAMPLES / f"{sample}.py"
    python = OPENCL_PYTHON if sample == "opencl_sum" else NUMBA_PYTHON
    for tally in compare_ways(["--device", name], [python, source], source, item=3).values():
        assert (tally.different, tally.missing) == ([], [])
        assert tally.equal >= 10
