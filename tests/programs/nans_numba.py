"""Kernels without debug=True. A comment says what its line makes."""

import math

import dpnp
import numba_dpex as dpex
import numpy as np
from numba_dpex import kernel_api as kapi


@dpex.kernel
def kernel(item, a, out):
    i = item.get_id(0)
    out[0, i] = 2 * math.log(a[i])  # log(-3) = nan
    out[1, i] = math.sqrt(a[i]) if a[i] >= 0 else -math.inf
    out[3, i] = math.log10(a[i]) if a[i] > 0 else -math.inf
    power = a[i] * 40
    weight = math.exp(power)  # exp(720) = inf
    out[2, i] = weight / (weight + 1)


a = dpnp.asarray(np.arange(32.0) - 3)
dpex.call_kernel(kernel, kapi.Range(32), a, dpnp.asarray(np.zeros((4, 32))))
