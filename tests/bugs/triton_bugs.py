"""Seeded bugs in Triton. Usage: triton_bugs.py [NAME...]

A comment "@ WORD" marks the line that a report must name. verdicts.py has the rest. Each case
prints whether its result is what the kernel's author wanted.
"""

import os
import sys

import numpy as np
import triton
import triton.language as tl

CASES = {}


def case(function):
    CASES[function.__name__.removeprefix("run_")] = function


def numbers(*shape, dtype=np.float32):
    """A view of a larger array, so that under the interpreter an overrun harms nothing."""
    count = int(np.prod(shape))
    return (np.arange(count + 4096) % 7).astype(dtype)[:count].reshape(shape)


def launch(kernel, grid, *arguments):
    """The interpreter takes only PyTorch's tensors."""
    if os.environ.get("TRITON_INTERPRET") == "1":
        import torch

        arguments = [torch.from_numpy(a) if isinstance(a, np.ndarray) else a for a in arguments]
    kernel[grid](*arguments)


@triton.jit
def fetch(pointer, offsets):
    return tl.load(pointer + offsets)  # @ missing_mask


@triton.jit
def fetch_both(first, second, offsets, mask):
    one = tl.load(first + offsets, mask=mask)
    return one + fetch(second, offsets)  # @ missing_mask.caller


@triton.jit
def missing_mask(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    total = fetch_both(x, y, i, i < n)  # @ missing_mask.outer
    tl.store(out + i, total, mask=i < n)


@case
def run_missing_mask():
    x, y, out = numbers(250), numbers(250), numbers(250)
    launch(missing_mask, (2,), x, y, out, 250, 128)
    return (out == x + y).all()


@triton.jit
def wrong_stride(x, sums, width, BLOCK: tl.constexpr):
    row, j = tl.program_id(0), tl.arange(0, BLOCK)
    values = tl.load(x + row * width + j, mask=j < width, other=0)  # @ wrong_stride
    tl.store(sums + row, tl.sum(values))


@case
def run_wrong_stride():
    x, sums = numbers(3, 128)[:, :100], numbers(3)
    x[:] += 1
    launch(wrong_stride, (3,), x, sums, 100, 128)
    return (sums == x.sum(1)).all()


@triton.jit
def before_start(x, out, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    left = tl.load(x + i - 1)  # @ before_start
    tl.store(out + i, tl.where(i > 0, left, 0))


@case
def run_before_start():
    x, out = numbers(132)[4:], numbers(128)
    launch(before_start, (1,), x, out, 128)
    return (out[1:] == x[:-1]).all()


@triton.jit
def wrong_block_shape(a, b, c, m, T: tl.constexpr):
    row = tl.program_id(0) * T
    left = tl.make_block_ptr(a, (m, T), (T, 1), (row, 0), (T, T), (1, 0))
    right = tl.make_block_ptr(b, (T, T), (T, 1), (0, 0), (T, T), (1, 0))
    product = tl.dot(tl.load(left, boundary_check=(0,)), tl.load(right))
    result = tl.make_block_ptr(c, (m + 1, T), (T, 1), (row, 0), (T, T), (1, 0))
    tl.store(result, product, boundary_check=(0,))  # @ wrong_block_shape


@case
def run_wrong_block_shape():
    a, b, c = numbers(40, 32, dtype=np.float16), numbers(32, 32, dtype=np.float16), numbers(40, 32)
    launch(wrong_block_shape, (2,), a, b, c, 40, 32)
    return (c == a.astype(np.float32) @ b).all()


@triton.jit
def missing_barrier(x, scratch, out, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(scratch + i, tl.load(x + i) + 1)  # @ missing_barrier
    mirrored = tl.load(scratch + BLOCK - 1 - i)  # @ missing_barrier.other
    tl.store(out + i, mirrored)


@case
def run_missing_barrier():
    x, scratch, out = numbers(128), numbers(128), numbers(128)
    launch(missing_barrier, (1,), x, scratch, out, 128)
    return (out == x[::-1] + 1).all()


@triton.jit
def plain_total(x, total, BLOCK: tl.constexpr):
    part = tl.sum(tl.load(x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)))
    tl.store(total + 2, tl.load(total + 2) + part)  # @ plain_total


@case
def run_plain_total():
    x, total = numbers(256), np.zeros(3, np.float32)
    launch(plain_total, (2,), x, total, 128)
    return total[2] == x.sum()


@triton.jit
def shifted_in_place(x, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    first = tl.load(x)  # @ shifted_in_place
    tl.store(x + i, tl.load(x + i) - first)  # @ shifted_in_place.other


@case
def run_shifted_in_place():
    x = numbers(132)[4:]
    expected = x - x[0]
    launch(shifted_in_place, (1,), x, 128)
    return (x == expected).all()


@triton.jit(debug=True)
def failed_assertion(indices, counts, bins, BLOCK: tl.constexpr):
    index = tl.load(indices + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))
    tl.device_assert(index < bins, "no such bin")  # @ failed_assertion
    tl.atomic_add(counts + index, 1, mask=index < bins)


@case
def run_failed_assertion():
    indices, counts = numbers(256, dtype=np.int32), np.zeros(7, np.int32)
    indices[200] = 9
    launch(failed_assertion, (2,), indices, counts, 7, 128)
    return counts.sum() == 256


for name in sys.argv[1:] or CASES:
    try:
        print(name, "right result" if CASES[name]() else "wrong result")
    except Exception as error:
        print(name, type(error).__name__)
