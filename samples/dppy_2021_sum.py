"""sum.py as numba-dppy spelled it in 2021. It does not run on today's packages.

Run it on a system of that time with IGC_ShaderDumpEnable=1, and inspect the dumps with igcdbg.
"""

import dpctl
import numba_dppy as dppy
import numpy as np


@dppy.func(debug=True)
def kernel_sum(left, right):
    total = left + right
    return total


@dppy.kernel(debug=True)
def data_parallel_sum(a, b, c):
    i = dppy.get_global_id(0)
    c[i] = kernel_sum(a[i], b[i])


n = 10
a = np.arange(n, dtype=np.float32)
b = np.ones_like(a)
c = np.empty_like(a)
with dpctl.device_context("opencl:gpu"):
    data_parallel_sum[n, dppy.DEFAULT_LOCAL_SIZE](a, b, c)

np.testing.assert_array_equal(c, a + b)
print("c =", c)
