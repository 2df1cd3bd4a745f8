"""Kernels for python-arrays.test and work-items-numba.test. The argument names one to launch."""

import sys

import dpnp
import numba_dpex as dpex
import numpy as np
from numba_dpex import kernel_api as kapi

LIMIT = 40


@dpex.device_func
def scaled(value, factor):
    product = value * factor
    return product + 1


@dpex.kernel
def rows(item, X, F, view, out):
    i = item.get_id(0)
    s = 0
    for c in range(X.shape[1]):
        s += scaled(X[i, c], F[0, 1])
    if i == 0:
        s += LIMIT
    out[i] = s + view[3]


@dpex.kernel
def mirror(item, a, tile):
    slot = item.get_local_id(0)
    v = a[item.get_global_id(0)] + 5
    tile[slot] = v
    kapi.group_barrier(item.get_group())
    a[item.get_global_id(0)] = tile[63 - slot] + v


def launch_rows():
    X = dpnp.asarray(np.arange(24, dtype=np.float32).reshape(8, 3) / 2)
    F = dpnp.asarray(np.arange(6, dtype=np.int32).reshape(2, 3) * 2, order="F")
    view = dpnp.asarray(np.arange(20, dtype=np.uint8))[::3]
    out = dpnp.zeros(8)
    dpex.call_kernel(rows, dpex.Range(8), X, F, view, out)
    print("out =", *dpnp.asnumpy(out))


def launch_mirror():
    a = dpnp.asarray(np.arange(128))
    dpex.call_kernel(mirror, kapi.NdRange((128,), (64,)), a, kapi.LocalAccessor(64, np.int64))
    print("out =", *dpnp.asnumpy(a)[[70, 121]])


for name in sys.argv[1:]:
    globals()["launch_" + name]()
