"""Kernels that the programs here share."""

import triton
import triton.language as tl


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, mask=i < n) + tl.load(y + i, mask=i < n), mask=i < n)


@triton.jit
def copy_rows(source, target, row_step, column_step, target_step, columns, BLOCK: tl.constexpr):
    row, i = tl.program_id(0), tl.arange(0, BLOCK)
    values = tl.load(source + row * row_step + i * column_step, mask=i < columns)
    tl.store(target + row * target_step + i, values, mask=i < columns)


@triton.jit
def matmul(a, b, c, N: tl.constexpr):
    places = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    tl.store(c + places, tl.dot(tl.load(a + places), tl.load(b + places)))


@triton.jit
def gather(table, out, BLOCK: tl.constexpr):
    row, i = tl.program_id(0), tl.arange(0, BLOCK)
    source = tl.load(table + row).to(tl.pointer_type(tl.float32))
    tl.store(out + row * BLOCK + i, tl.load(source + i))
    tl.store(source + i, -1.0)


@triton.jit
def copy_block(source, target):
    """For bench/triton_front_end.py: Triton 3.3 takes no descriptors from the host."""
    target.store([0, 0], source.load([0, 4]))
