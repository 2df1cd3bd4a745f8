"""The smallest kernel: c = a + b."""

import dpnp
import numba_dpex as dpex
import numpy as np


@dpex.kernel(debug=True)
def plain_sum(item, a, b, c):
    i = item.get_id(0)
    total = a[i] + b[i]
    c[i] = total


n = 40
a = dpnp.arange(n, dtype=dpnp.float32)
b = a * 10
c = dpnp.empty_like(a)
dpex.call_kernel(plain_sum, dpex.Range(n), a, b, c)

np.testing.assert_array_equal(dpnp.asnumpy(c), np.arange(n) * 11)
print("c =", c)
