"""Samples of the outside checks, which bench/ runs in full: piglit, and random kernels on PoCL."""

import piglit
import pytest
import random_kernels
from tools import DEVICES, IGCDBG

# Every device runs another part of the sample.
PIGLIT_SAMPLE = """
    scalar-arithmetic-long.cl  scalar-comparison-float.cl  calls.cl  switch-case.cl
    local-memory.cl  gegl-gamma-2-2-to-linear.cl  pyrit-wpa-psk.cl  sha256-Ch.cl
    atomic_cmpxchg-global-return.cl  atomic_int64_max-global-return.cl  atomic_add-local.cl
    builtin-char-mad_sat-1.0.generated.cl  builtin-ulong-rotate-1.0.generated.cl
    builtin-float-nextafter-1.0.generated.cl  builtin-float-sqrt-1.0.generated.cl
    vload-short-private.cl  vstore_half-float-global.cl  store-char16-local.program_test
    i32-stack-array.cl  vector-conversion.cl
""".split()
# These read or write past a buffer, in an access that IGC has joined with a valid one.
OVERRUNS = {"pyrit-wpa-psk.cl", "vload-short-private.cl"}
# IGC widens a load of three halves at the end of a buffer, which is no fault.
WIDENED = ("tgllp", "vloada_half-float-constant.cl")


@pytest.mark.parametrize(
    "device, name",
    [WIDENED, *((DEVICES[i % len(DEVICES)], name) for i, name in enumerate(PIGLIT_SAMPLE))],
    indirect=["device"],
)
def test_piglit(device, name):
    piglit.fetch()
    (test,) = [path for path in piglit.list_tests().values() if path.name == name]
    verdict, report = piglit.run_test(IGCDBG, device, test)
    assert verdict == "pass", report
    assert bool(report) == (name in OVERRUNS), report


@pytest.mark.parametrize(
    "device, seed", [(name, 2 * i) for i, name in enumerate(DEVICES)], indirect=["device"]
)
def test_random_kernels_agree_with_pocl(device, seed):
    assert random_kernels.compare(IGCDBG, device, range(seed, seed + 2)) == {}
