"""A tiled matrix product, a stencil, a parallel sum and a histogram."""

import loopy as lp
import numpy as np
import pyopencl as cl
from loopy.version import LOOPY_USE_LANGUAGE_VERSION_2018_2  # noqa: F401
from reference import check

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)
a, b = random.standard_normal((2, 40, 40), np.float32)

product = lp.make_kernel(
    "{[i, j, k]: 0 <= i, j, k < n}", "c[i, j] = sum(k, a[i, k] * b[k, j])", name="product"
)
product = lp.split_iname(product, "i", 8, outer_tag="g.0", inner_tag="l.1")
product = lp.split_iname(product, "j", 8, outer_tag="g.1", inner_tag="l.0")
product = lp.split_iname(product, "k", 8)
for name, sweep in ("a", "k_inner, i_inner"), ("b", "j_inner, k_inner"):
    outer = "i_outer, j_outer, k_outer"
    product = lp.add_prefetch(product, name, sweep, fetch_outer_inames=outer, default_tag="l.auto")
check("tiled product", product.executor(context)(queue, a=a, b=b)[1][0], a @ b)

stencil = lp.make_kernel(
    "{[i, j]: 0 <= i, j < 38}",
    "out[i, j] = u[i, j+1] + u[i+2, j+1] + u[i+1, j] + u[i+1, j+2] - 4 * u[i+1, j+1]",
    name="stencil",
)
stencil = lp.split_iname(stencil, "i", 4, outer_tag="g.1", inner_tag="unr")
stencil = lp.split_iname(stencil, "j", 16, outer_tag="g.0", inner_tag="l.0", slabs=(0, 1))
expected = a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] - 4 * a[1:-1, 1:-1]
check("stencil", stencil.executor(context)(queue, u=a)[1][0], expected)

norms = lp.make_kernel(
    "{[i, j]: 0 <= i, j < 40}", "out[i] = sqrt(sum(j, a[i, j] * a[i, j]))", name="norms"
)
norms = lp.tag_inames(norms, {"i": "g.0", "j": "l.0"})
check("parallel sum", norms.executor(context)(queue, a=a)[1][0], np.linalg.norm(a, axis=1))

numbers = random.integers(0, 1000, 500, np.int32)
histogram = lp.make_kernel(
    "{[i]: 0 <= i < 500}",
    "bins[x[i] % 10] = bins[x[i] % 10] + 1 {atomic}",
    [lp.GlobalArg("bins", np.int32, shape=(10,), for_atomic=True), ...],
    name="histogram",
)
histogram = lp.split_iname(histogram, "i", 64, outer_tag="g.0", inner_tag="l.0")
_, (bins,) = histogram.executor(context)(queue, x=numbers, bins=np.zeros(10, np.int32))
check("histogram", bins, np.bincount(numbers % 10), 0)
