"""Launches kernels with the real numba-dpex. Usage: on_device.py FILE KERNEL..."""

import sys

import dpnp
import launches
import numba_dpex as dpex
import numpy as np

kernels = launches.load(sys.argv[1])
for name in sys.argv[2:]:
    kernel, size, group, arguments = kernels[name]
    extent = dpex.NdRange(size, group) if group else dpex.Range(*size)
    copies = [dpnp.asarray(a) if isinstance(a, np.ndarray) else a for a in arguments]
    dpex.call_kernel(kernel, extent, *copies)
