"""A tiled matrix product in numba-dpex, for debugger.py. Prints the seconds of each launch."""

import sys
import time
from typing import Any

import dpnp
import numba_dpex as dpex
import numpy as np
from numba_dpex import kernel_api as kapi

TILE = 16


@dpex.kernel
def matmul(item: Any, a: Any, b: Any, c: Any, tile_a: Any, tile_b: Any) -> None:
    row = item.get_global_id(0)
    column = item.get_global_id(1)
    y = item.get_local_id(0)
    x = item.get_local_id(1)
    total = np.float32(0)
    for start in range(0, a.shape[1], TILE):
        tile_a[y, x] = a[row, start + x]
        tile_b[y, x] = b[start + y, column]
        kapi.group_barrier(item.get_group())
        for k in range(TILE):
            total += tile_a[y, k] * tile_b[k, x]
        kapi.group_barrier(item.get_group())
    c[row, column] = total


size = int(sys.argv[1])
ones = dpnp.asarray(np.ones((size, size), np.float32))
product = dpnp.empty_like(ones)
tiles = [kapi.LocalAccessor((TILE, TILE), np.float32) for _ in range(2)]
for _ in range(int(sys.argv[2])):
    begin = time.perf_counter()
    dpex.call_kernel(matmul, kapi.NdRange((size, size), (TILE, TILE)), ones, ones, product, *tiles)
    print("seconds", time.perf_counter() - begin, flush=True)
assert (dpnp.asnumpy(product) == size).all()
