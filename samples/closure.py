"""A closure, which Numba inlines twice, and a loop that sums its results."""

import dpnp
import numba_dpex as dpex
import numpy as np


@dpex.kernel(debug=True)
def shifted_total(item, values, out):
    i = item.get_id(0)
    bias = values[i]

    def shifted(v):
        squared = v * v
        return squared + bias

    acc = shifted(values[0])
    for k in range(i):
        acc += shifted(values[k])
    out[i] = acc


values = np.arange(2, 42, dtype=np.int64)
out = dpnp.empty(values.size, dtype=dpnp.int64)
dpex.call_kernel(shifted_total, dpex.Range(values.size), dpnp.asarray(values), out)

earlier = np.cumsum(values**2) - values**2
np.testing.assert_array_equal(dpnp.asnumpy(out), 4 + earlier + values * (values - 1))
print("out =", out)
