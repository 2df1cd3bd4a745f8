import dpnp
import numba_dpex as dpex
import numpy as np
from numba_dpex import kernel_api as kapi


@dpex.device_func(debug=True)
def pick(high, low, i):
    return high[i] + low[i]


@dpex.kernel(debug=True)
def kernel(item, a, out):
    i = item.get_global_id(0)
    kapi.group_barrier(item.get_group(), kapi.MemoryScope.WORK_GROUP)
    out[i] = pick((a[0], a[1]), (np.int8(a[0]), np.int8(a[1])), i)


a = dpnp.asarray([200, 7], dtype="u1")
dpex.call_kernel(kernel, dpex.NdRange((2,), (2,)), a, dpnp.zeros(2))
