"""Each work-group reverses its part of an array, through local memory and a barrier."""

import dpnp
import numba_dpex as dpex
import numpy as np
from numba_dpex import kernel_api as kapi

GROUP_SIZE = 32


@dpex.kernel(debug=True)
def reverse_groups(item, source, tile, out):
    i = item.get_global_id(0)
    slot = item.get_local_id(0)
    tile[slot] = source[i]
    kapi.group_barrier(item.get_group())
    mirrored = tile[GROUP_SIZE - 1 - slot]
    out[i] = mirrored


source = np.arange(2 * GROUP_SIZE, dtype=np.int32)
out = dpnp.empty(source.size, dtype=dpnp.int32)
tile = kapi.LocalAccessor(GROUP_SIZE, dtype=np.int32)
launch = kapi.NdRange((source.size,), (GROUP_SIZE,))
dpex.call_kernel(reverse_groups, launch, dpnp.asarray(source), tile, out)

np.testing.assert_array_equal(dpnp.asnumpy(out), source.reshape(2, -1)[:, ::-1].ravel())
print("out =", out)
