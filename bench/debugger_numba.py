"""Launches a numba-dpex kernel for debugger.py, and prints the seconds that each launch takes."""

import sys
import time
from typing import Any

import dpnp
import numba_dpex as dpex
import numpy as np


def scale(item: Any, a: Any, out: Any) -> None:
    i = item.get_id(0)
    out[i] = 2 * a[i] + 1


size = int(sys.argv[1])
given = dpnp.asarray((np.arange(size) == size - 1).astype(np.float32))
kernel, out = dpex.kernel(scale), dpnp.empty_like(given)
for _ in range(int(sys.argv[2])):
    start = time.perf_counter()
    dpex.call_kernel(kernel, dpex.Range(size), given, out)
    print("seconds", time.perf_counter() - start, flush=True)
