import dpnp
import numba_dpex as dpex
import numpy as np


@dpex.device_func(debug=True)
def pick(high, low, i):
    return high[i] + low[i]


@dpex.kernel(debug=True)
def kernel(item, a, out):
    i = item.get_id(0)
    out[i] = pick((a[0], a[1]), (np.int8(a[0]), np.int8(a[1])), i)


dpex.call_kernel(kernel, dpex.Range(2), dpnp.asarray([200, 7], dtype="u1"), dpnp.zeros(2))
