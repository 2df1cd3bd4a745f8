"""Correct Triton kernels that must raise no report. Usage: triton_correct.py [NAME...]"""

import sys

import numpy as np
import triton
import triton.language as tl

CASES = {}
random = np.random.default_rng(0)


def case(function):
    CASES[function.__name__] = function


def numbers(*shape, dtype=np.float32):
    return random.integers(-4, 5, shape).astype(dtype)


@triton.jit
def larger(value, index, other_value, other_index):
    takes = (value > other_value) | ((value == other_value) & (index < other_index))
    return tl.where(takes, value, other_value), tl.where(takes, index, other_index)


@triton.jit
def reduce_tile(x, rows, columns, total, best, M: tl.constexpr, N: tl.constexpr):
    i, j = tl.arange(0, M), tl.arange(0, N)
    tile = tl.load(x + i[:, None] * N + j)
    tl.store(rows + i, tl.sum(tile, 1))
    tl.store(columns + j, tl.max(tile, 0))
    tl.store(total, tl.sum(tile))
    tl.store(best + i, tl.reduce((tile, j[None, :].broadcast_to(M, N)), 1, larger)[1])


@case
def reductions():
    for m, n, warps in (4, 8, 4), (16, 128, 8):
        x, best = numbers(m, n), numbers(m, dtype=np.int32)
        rows, columns, total = numbers(m), numbers(n), numbers(1)
        reduce_tile[(1,)](x, rows, columns, total, best, m, n, num_warps=warps)
        assert (rows == x.sum(1)).all() and (columns == x.max(0)).all()
        assert total == x.sum() and (best == x.argmax(1)).all()


@triton.jit
def scan_and_turn(x, down, across, M: tl.constexpr, N: tl.constexpr):
    i, j = tl.arange(0, M), tl.arange(0, N)
    tile = tl.load(x + i[:, None] * N + j)
    tl.store(down + i[:, None] * N + j, tl.cumsum(tile, 0))
    tl.store(across + j[:, None] * M + i, tl.trans(tl.cumsum(tile, 1, reverse=True)))


@case
def scans_and_layouts():
    x, down, across = numbers(16, 64), numbers(16, 64), numbers(64, 16)
    scan_and_turn[(1,)](x, down, across, 16, 64)
    assert (down == x.cumsum(0)).all() and (across.T == x[:, ::-1].cumsum(1)[:, ::-1]).all()


@triton.jit
def normalise(x, norms, flag, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * n + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < n
    row = tl.load(x + i, mask=inside, other=0)
    norm = tl.sum(tl.abs(row))
    tl.store(x + i, row - norm, mask=inside)
    tl.store(norms + tl.program_id(0), tl.load(norms + tl.program_id(0)) + norm)
    tl.store(flag, 1)


@case
def in_place_with_more_warps_than_elements():
    x, norms, flag = numbers(3, 13), numbers(3), numbers(1)
    expected = x - abs(x).sum(1, keepdims=True), norms + abs(x).sum(1)
    normalise[(3,)](x, norms, flag, 13, 16)
    assert (x == expected[0]).all() and (norms == expected[1]).all() and flag == 1


@triton.jit
def accumulate(x, total, steps, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    for step in range(steps):
        tl.store(total + i, tl.load(total + i) + tl.load(x + step * BLOCK + i))


@case
def in_place_in_a_loop():
    x, total = numbers(5, 16), np.zeros(16, np.float32)
    accumulate[(1,)](x, total, 5, 16)
    assert (total == x.sum(0)).all()


@triton.jit
def add_under_lock(x, lock, total, counts, peak, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    own = tl.load(x + tl.program_id(0) * BLOCK + i)
    tl.atomic_add(counts + own.to(tl.int32) + 4, 1)
    tl.atomic_max(peak, tl.max(own))
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(total + i, tl.load(total + i) + own)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@case
def atomics_and_a_lock():
    x, lock, counts = numbers(4, 256), np.zeros(1, np.int32), np.zeros(9, np.int32)
    total, peak = np.zeros(256, np.float32), np.zeros(1, np.float32)
    add_under_lock[(4,)](x, lock, total, counts, peak, 256)
    assert (total == x.sum(0)).all() and peak == x.max()
    assert (counts == np.bincount(x.astype(int).ravel() + 4)).all()


@triton.jit
def multiply(a, b, c, m, n, k, a_stride, T: tl.constexpr):
    row, column = tl.program_id(0) * T, tl.program_id(1) * T
    left = tl.make_block_ptr(a, (m, k), (a_stride, 1), (row, 0), (T, T), (1, 0))
    right = tl.make_block_ptr(b, (k, n), (n, 1), (0, column), (T, T), (1, 0))
    total = tl.zeros((T, T), tl.float32)
    for _ in range(0, k, T):
        total += tl.dot(
            tl.load(left, boundary_check=(0, 1), padding_option="zero"),
            tl.load(right, boundary_check=(0, 1), padding_option="zero"),
        )
        left, right = tl.advance(left, (0, T)), tl.advance(right, (T, 0))
    result = tl.make_block_ptr(c, (m, n), (n, 1), (row, column), (T, T), (1, 0))
    tl.store(result, total, boundary_check=(0, 1))


@case
def blocks_at_edges_with_prefetches():
    a, b = numbers(40, 96, dtype=np.float16)[:, :80], numbers(80, 48, dtype=np.float16)
    c = numbers(40, 48)
    multiply[(2, 2)](a, b, c, 40, 48, 80, 96, 32, num_stages=3)
    assert (c == a.astype(np.float32) @ b).all()


@triton.jit
def mix_columns(x, out, n, row_stride, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    row = x + i * row_stride
    first, second = tl.load(row, mask=i < n), tl.load(row + 2, mask=i < n)
    shared = tl.load(x) + tl.load(x + 2) + tl.load(x + 4)
    tl.store(out + 2 * i, first + second + shared, mask=i < n)


@case
def neighbours_in_strided_views():
    x, out = numbers(100, 8)[:, :5:2], numbers(200)[::2]
    mix_columns[(1,)](x, out, 100, 8, 128)
    assert (out == x[:, 0] + x[:, 1] + x[0].sum()).all()


@triton.jit
def exchange(x, scratch, out, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(scratch + i, tl.sort(tl.load(x + i)))
    tl.debug_barrier()
    tl.store(out + i, tl.load(scratch + BLOCK - 1 - i))


@case
def a_barrier():
    x, scratch, out = numbers(64), numbers(64), numbers(64)
    exchange[(1,)](x, scratch, out, 64)
    assert (out == np.sort(x)[::-1]).all()


@triton.jit
def count_halves(x, bins, stride):
    i = tl.arange(0, 64)
    tl.atomic_add(bins + i % 5 * stride, tl.load(x + i))


@case
def atomics_on_halves_at_the_edges():
    x = numbers(64, dtype=np.float16)
    for bins in np.zeros(5, np.float16), np.zeros(15, np.float16)[1::3]:
        count_halves[(2,)](x, bins, bins.strides[0] // 2)
        assert (bins == 2 * np.bincount(np.arange(64) % 5, x)).all()


chosen = sys.argv[1:] or CASES
for name in chosen:
    CASES[name]()
print(len(chosen), "cases are right")
