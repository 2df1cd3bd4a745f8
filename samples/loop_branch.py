"""A loop with a branch: neighbouring work items take different paths."""

import dpnp
import numba_dpex as dpex
import numpy as np


@dpex.kernel(debug=True)
def signed_total(item, values, out):
    i = item.get_id(0)
    acc = 0
    for k in range(i):
        value = values[k]
        if (i + k) % 2 == 1:
            acc += value
        else:
            acc -= value
    out[i] = acc


values = np.arange(1, 9, dtype=np.int64) * 10
out = dpnp.empty(values.size, dtype=dpnp.int64)
dpex.call_kernel(signed_total, dpex.Range(values.size), dpnp.asarray(values), out)

row, column = np.indices((values.size, values.size))
signs = np.tril(np.where((row + column) % 2 == 1, 1, -1), -1)
np.testing.assert_array_equal(dpnp.asnumpy(out), signs @ values)
print("out =", out)
