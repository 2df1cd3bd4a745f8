import numpy as np
import triton
import triton.language as tl


@triton.jit
def matmul(a_ptr, b_ptr, c_ptr, N, K, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    acc = tl.zeros((BLOCK, BLOCK), dtype=tl.float32)
    for k in range(0, K, BLOCK):
        depth = k + tl.arange(0, BLOCK)
        a_ptrs = a_ptr + rows[:, None] * K + depth[None, :]
        b = tl.load(b_ptr + depth[:, None] * N + columns[None, :])
        acc = tl.dot(tl.load(a_ptrs), b, acc)
    tl.store(c_ptr + rows[:, None] * N + columns[None, :], clamp(acc, 1000))


@triton.jit
def clamp(x, limit):
    low = tl.maximum(x, -limit)
    return tl.minimum(low, limit)


# a[i, k] is i, and b[k, j] is j - 1.
a = np.fromfunction(lambda i, k: i, (64, 96)).astype(np.float16)
b = np.fromfunction(lambda k, j: j - 1, (96, 64)).astype(np.float16)
c = np.zeros((64, 64), np.float32)
matmul[2, 2](a, b, c, 64, 96, BLOCK=32)
assert (c == np.clip(a.astype(np.float32) @ b, -1000, 1000)).all()
print("c[1, :4] =", c[1, :4])
