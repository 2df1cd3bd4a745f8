"""dpctl, dpnp and numba-dpex against NumPy. The last launch reads past its array."""

import ctypes

# SYCL's adapter links with the driver. A sanitized one brings ASan, which cannot start from that
# deep in the adapter's dependencies, and whose `new` must not replace that of the rest of SYCL.
ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
ctypes.CDLL("libze_loader.so.1")

import dpctl  # noqa: E402
import dpnp  # noqa: E402
import numba_dpex as dpex  # noqa: E402
import numpy as np  # noqa: E402


@dpex.kernel(debug=True)
def shift(item, source, target):
    i = item.get_id(0)
    target[i] = source[i + 1]


queue = dpctl.SyclQueue(property="enable_profiling")
host = np.arange(24, dtype=np.float32)
source = dpnp.asarray(host, sycl_queue=queue)
target = dpnp.zeros_like(source)
dpex.call_kernel(shift, dpex.Range(23), source, target)
np.testing.assert_array_equal(dpnp.asnumpy(target), [*host[1:], 0])
np.testing.assert_array_equal(dpnp.asnumpy(source * target), host * [*host[1:], 0])
event = queue.memcpy_async(target.get_array().usm_data, host.view(np.uint8), host.nbytes)
event.wait()
assert 0 < event.profiling_info_start <= event.profiling_info_end
print(queue.backend.name)
dpex.call_kernel(shift, dpex.Range(24), source, target)
