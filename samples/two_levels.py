"""A kernel that calls a function that calls another."""

import dpnp
import numba_dpex as dpex
import numpy as np


@dpex.device_func(debug=True)
def square(value):
    product = value * value
    return product


@dpex.device_func(debug=True)
def squared_length(x, y):
    across = square(x)
    up = square(y)
    return across + up


@dpex.kernel(debug=True)
def lengths(item, xs, ys, out):
    i = item.get_id(0)
    out[i] = squared_length(xs[i], ys[i])


xs = np.arange(20, dtype=np.float32)
ys = xs + 100
out = dpnp.empty(xs.size, dtype=dpnp.float32)
dpex.call_kernel(lengths, dpex.Range(xs.size), dpnp.asarray(xs), dpnp.asarray(ys), out)

np.testing.assert_array_equal(dpnp.asnumpy(out), xs * xs + ys * ys)
print("out =", out)
