import dpnp
import numba_dpex as dpex
import numpy as np


@dpex.device_func(debug=True)
def kernel_sum(left, right):
    total = left + right
    return total


@dpex.kernel(debug=True)
def data_parallel_sum(item, a, b, c):
    i = item.get_id(0)
    c[i] = kernel_sum(a[i], b[i])


n = 10
a = dpnp.arange(n, dtype=dpnp.float32)
b = dpnp.ones(n, dtype=dpnp.float32)
c = dpnp.empty_like(a)
dpex.call_kernel(data_parallel_sum, dpex.Range(n), a, b, c)

np.testing.assert_array_equal(dpnp.asnumpy(c), np.arange(n) + 1)
print("c =", c)
