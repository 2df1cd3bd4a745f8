"""Launches a numba-dpex kernel for debugger.py."""

import sys
from typing import Any

import dpnp
import numba_dpex as dpex


def scale(item: Any, values: Any, out: Any) -> None:
    i = item.get_id(0)
    out[i] = 2 * values[i] + 1


size = int(sys.argv[1])
zeros = dpnp.zeros(size, dtype=dpnp.float32)
dpex.call_kernel(dpex.kernel(scale), dpex.Range(size), zeros, dpnp.empty_like(zeros))
