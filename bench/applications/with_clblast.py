"""Routines from each level of BLAS."""

import numpy as np
import pyclblast
import pyopencl as cl
import pyopencl.array
from reference import check

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
random = np.random.default_rng(1)
M, N, K = 33, 20, 47
a, b, (x, y) = (random.standard_normal(shape, np.float32) for shape in [(M, K), (K, N), (2, K)])


def send(array: np.ndarray) -> pyopencl.array.Array:
    return pyopencl.array.to_device(queue, np.ascontiguousarray(array))


def zeros(*shape: int) -> pyopencl.array.Array:
    return send(np.zeros(shape, np.float32))


pyclblast.axpy(queue, K, send(x), result := send(y), alpha=2.5)
check("axpy", result.get(), 2.5 * x + y)

pyclblast.dot(queue, K, send(x), send(y), result := zeros(1, 1))
check("dot", result.get(), [[x @ y]])

pyclblast.gemv(queue, M, K, send(a), send(x), result := zeros(M), a_ld=K)
check("gemv", result.get(), a @ x)

pyclblast.gemm(queue, M, N, K, send(a), send(b), result := zeros(M, N), a_ld=K, b_ld=N, c_ld=N)
check("gemm", result.get(), a @ b)

triangle = np.triu(a[:, :M]) + 8 * np.eye(M, dtype=np.float32)
pyclblast.trsv(queue, M, send(triangle), result := send(x[:M]), a_ld=M)
check("trsv", result.get(), np.linalg.solve(triangle, x[:M]))
