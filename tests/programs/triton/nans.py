"""Kernels that make a NaN or an infinity on the line that says so, and others that do not."""

import numpy as np
import triton
import triton.language as tl
from triton.language.extra import libdevice


@triton.jit
def softmax(x_ptr, out_ptr, lengths_ptr, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, BLOCK)
    inside = columns < tl.load(lengths_ptr + row)
    x = tl.load(x_ptr + row * BLOCK + columns, mask=inside, other=-float("inf"))
    shifted = x - tl.max(x, axis=0)  # -inf - -inf = nan
    weights = tl.exp(shifted)
    tl.store(out_ptr + row * BLOCK + columns, weights / tl.sum(weights, axis=0))


@triton.jit
def square(a_ptr, out_ptr, BLOCK: tl.constexpr):
    cells = tl.arange(0, BLOCK)[:, None] * BLOCK + tl.arange(0, BLOCK)[None, :]
    a = tl.load(a_ptr + cells)
    product = tl.dot(a, a)
    narrow = product.to(tl.float16)  # half(80000) = inf
    tl.store(out_ptr + cells, narrow)


@triton.jit
def masked_log(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    cells = tl.arange(0, BLOCK)
    x = tl.load(x_ptr + cells, mask=cells < n, other=0)
    tl.store(out_ptr + cells, tl.log(x), mask=cells < n)


@triton.jit
def root(x_ptr, out_ptr, BLOCK: tl.constexpr):
    cells = tl.arange(0, BLOCK)
    y = tl.sqrt(tl.load(x_ptr + cells))  # sqrt(-1) = nan
    tl.store(out_ptr.to(tl.pointer_type(tl.bfloat16)) + cells, y.to(tl.bfloat16))


@triton.jit
def shares_lines(x_ptr, out_ptr, BLOCK: tl.constexpr):
    cells = tl.arange(0, BLOCK)
    x = tl.load(x_ptr + cells)
    tl.store(out_ptr + cells, tl.sigmoid(-x * 9) + tl.where(x > 0, tl.log(x), -float("inf")))
    tl.store(out_ptr + BLOCK + cells, x % (x - 7))  # 7 % 0 = nan
    tl.store(out_ptr + 2 * BLOCK + cells, libdevice.acosh(x))  # acosh(0) = nan


x, out = np.ones((4, 64), np.float32), np.zeros((4, 64), np.float32)
softmax[(4,)](x, out, np.int32([64, 3, 9, 1]), BLOCK=64)
masked_log[(1,)](x, out, 50, BLOCK=64)
softmax[(4,)](x, out, np.int32([64, 3, 0, 1]), BLOCK=64)
assert np.isnan(out[2]).all() and not np.isnan(out[[0, 1, 3]]).any()
a = np.full((32, 32), 50, np.float16)
square[(1,)](a, np.zeros_like(a), BLOCK=32)
root[(1,)](-x, np.zeros(64, np.uint16), BLOCK=64)
shares_lines[(1,)](np.arange(128, dtype=np.float32), np.zeros(384, np.float32), BLOCK=128)
