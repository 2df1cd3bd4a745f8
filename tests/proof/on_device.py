"""Launches the kernels named on the command line with the real numba-dpex."""

import sys

import dpnp
import numba_dpex as dpex
import numpy as np
from kernels import LAUNCHES

for name in sys.argv[1:]:
    kernel, size, group, arguments = LAUNCHES[name]
    extent = dpex.NdRange(size, group) if group else dpex.Range(*size)
    copies = [dpnp.asarray(a) if isinstance(a, np.ndarray) else a for a in arguments]
    dpex.call_kernel(kernel, extent, *copies)
