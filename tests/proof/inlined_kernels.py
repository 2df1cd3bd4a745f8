"""A kernel for through_gdb.py, with calls whose variables IGC 2 leaves out of its DWARF."""

import numba_dpex as dpex
from launches import FLOATS, launch


@launch(FLOATS, FLOATS * 0)
@dpex.kernel
def inlined_calls(item, a, out):
    i = item.get_id(0)

    sq = lambda u: u * u  # noqa: E731

    def poly(x):
        r = 0.0
        for c in (1.0, 2.0):
            r = r * x + sq(c)
        return r

    out[i] = poly(a[i]) + poly(2.0)
