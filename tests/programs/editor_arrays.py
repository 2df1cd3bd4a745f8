"""A kernel on a matrix, with a call in a loop, for an editor's session."""

import dpnp
import numba_dpex as dpex
import numpy as np

BONUS = 100


@dpex.device_func
def weigh(value, weight):
    product = value * weight
    return product


@dpex.kernel
def row_sums(item, matrix, out):
    i = item.get_id(0)
    total = 0
    for k in range(3):
        total += weigh(matrix[i, k], k)
    out[i] = total + BONUS


matrix = dpnp.asarray(np.arange(6000).reshape(4, 1500))
out = dpnp.zeros(4, dtype=np.int64)
dpex.call_kernel(row_sums, dpex.Range(4), matrix, out)
print("out =", dpnp.asnumpy(out).tolist())
