"""Varied Triton kernels for against_interpreter.py."""

import torch
import triton
import triton.language as tl

LIMIT = tl.constexpr(3)


@triton.jit
def add(x_ptr, y_ptr, out_ptr, n, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    offsets = pid * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=mask, other=0.0)
    y = tl.load(y_ptr + offsets, mask=mask, other=-1.0)
    unused = x * y  # noqa: F841
    tl.store(out_ptr + offsets, x + y, mask=mask)


@triton.jit
def softmax(src, dst, width, BLOCK: tl.constexpr):
    src += tl.program_id(0) * width
    columns = tl.arange(0, BLOCK)
    x = tl.load(src + columns, mask=columns < width, other=float("-inf"))
    peak = tl.max(x, axis=0)
    x = tl.exp(x - peak)
    x /= tl.sum(x, axis=0)
    tl.store(dst + tl.program_id(0) * width + columns, x, mask=columns < width)


@triton.jit
def matmul(a_ptr, b_ptr, c_ptr, N, K, BM: tl.constexpr, BK: tl.constexpr, OUT: tl.constexpr):
    rows, depth = tl.program_id(0) * BM + tl.arange(0, BM), tl.arange(0, BK)
    columns = tl.program_id(1) * BM + tl.arange(0, BM)
    a_ptrs = a_ptr + rows[:, None] * K + depth[None, :]
    b_ptrs = b_ptr + depth[:, None] * N + columns[None, :]
    acc = tl.zeros((BM, BM), dtype=OUT)
    for _k in range(0, K, BK):
        a = tl.load(a_ptrs)
        b = tl.load(b_ptrs)
        acc = tl.dot(a, b, acc, out_dtype=OUT)
        a_ptrs += BK
        b_ptrs += BK * N
    acc = acc.to(c_ptr.dtype.element_ty)
    tl.store(c_ptr + rows[:, None] * N + columns[None, :], acc)


@triton.jit
def next_tile(tile, STEP: tl.constexpr):
    tile = tile.advance((STEP, 0))
    return tl.load(tile, boundary_check=(0, 1), padding_option="zero")


@triton.jit
def blocks(a_ptr, b_ptr, c_ptr, K, B: tl.constexpr):
    a_tile = tl.make_block_ptr(a_ptr, (B, K), (K, 1), (0, 0), (B, B), (1, 0))
    b_tile = tl.make_block_ptr(b_ptr, (K, B), (B, 1), (-B, 0), (B, B), order=(1, 0))
    acc = tl.zeros((B, B), dtype=tl.float32)
    for _k in range(0, K, B):
        a = tl.load(a_tile, boundary_check=(0, 1), padding_option="zero")
        acc += tl.dot(a, next_tile(b_tile, B))
        a_tile, b_tile = tl.advance(a_tile, (0, B)), tl.advance(b_tile, offsets=(B, 0))
    tl.store(c_ptr + tl.arange(0, B)[:, None] * B + tl.arange(0, B)[None, :], acc)


@triton.jit
def windows(src, n):
    first = tl.make_block_ptr(src, (n,), (1,), (0,), (2,), (0,))
    return first, first.advance((3,))


@triton.jit
def moved(pair, WHICH: tl.constexpr):
    window = pair[0] if WHICH else pair[1]
    return tl.advance(window, (2,))


@triton.jit
def returned_pointers(src, n):
    pair = windows(src, n)
    near, far = pair
    for _i in range(2):
        near = tl.advance(near, (1,))
        near = moved((far, near), False)
    chosen = near if tl.program_id(0) else far  # noqa: F841
    tl.store(near, tl.load(moved(pair, True)))


@triton.jit
def attention(q_ptr, k_ptr, v_ptr, out_ptr, n, D: tl.constexpr):
    tile = tl.arange(0, D)[:, None] * D + tl.arange(0, D)[None, :]
    q = tl.load(q_ptr + tile)
    peak = tl.full((D,), float("-inf"), tl.float32)
    acc = tl.zeros((D, D), tl.float32)
    for start in range(0, n, D):
        k = tl.trans(tl.load(k_ptr + start * D + tile))
        scores = tl.dot(q, k) * 0.125
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp(scores - higher[:, None]).to(tl.float16)
        acc *= tl.exp(peak - higher)[:, None]
        acc = tl.dot(weights, tl.load(v_ptr + start * D + tile), acc)
        peak = higher
    tl.store(out_ptr + tile, acc)


@triton.jit
def clamp(v, limit=2.5):
    low = tl.maximum(v, -limit)
    return tl.minimum(low, limit)


@triton.jit
def scale_and_count(v, factor, MODE: tl.constexpr):
    if MODE == "square":
        v = v * v
    elif MODE is None:
        pass
    v = clamp(v * factor)
    return v, tl.sum((v > 0).to(tl.int32))


@triton.jit(noinline=True)
def sign_of(n):
    if n > 10:
        return n - n + 1
    return n - n - 1


@triton.jit
def calls(src, dst, BLOCK: tl.constexpr):
    x = tl.load(src + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))
    first, count = scale_and_count(x, 2.0, "square")
    pair = scale_and_count(clamp(x, 1.0), 0.25, MODE=None)
    sign = sign_of(count - 30 * tl.program_id(0))
    tl.store(dst + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), first + pair[0] * sign)


@triton.jit
def collatz(starts, steps):
    pid = tl.program_id(0)
    if pid == 2:
        return
    n = tl.load(starts + pid)
    count = 0
    while n != 1:
        if n % 2 == 0:
            half = n // 2
            n = half
        else:
            n = 3 * n + 1
        count += 1
    tl.store(steps + pid, count)


@triton.jit
def halved(n):
    if n < 2:
        return n
    return n // 2


# fmt: off
@triton.jit
def styles(src):
    """A call that Triton does not inline, and statements that share lines or have several."""
    n = tl.load(src); total = 0  # noqa: E702
    while (n > 0 and
           total < 8):
        total += halved(
            n,
        )
        if n > 4: n -= 3  # noqa: E701
        n -= 1
    tl.store(src,
             total)
# fmt: on


@triton.jit
def loops(src, dst, rounds, BLOCK: tl.constexpr):
    a, b = src + tl.arange(0, BLOCK), dst + tl.arange(0, BLOCK)
    for i in range(rounds - 2 * tl.program_id(0), 0, -1):
        before = a
        for j in tl.static_range(1, LIMIT):
            x = tl.load(a) * j + i
        tl.store(b, x)
        a, b = b, before
    for i in range(2):
        x = tl.zeros((2, 2), tl.int16) + i
    a = None


@triton.jit
def larger(a, b):
    return tl.where(a > b, a, b)


@triton.jit
def shapes(src, dst):
    x = tl.load(src + tl.arange(0, 256))
    x = tl.reshape(x, (4, 8, 8))
    x = tl.permute(x, (2, 0, 1))
    running = tl.cumsum(x, 2)
    best = tl.reduce(running, 0, larger)
    where = tl.argmax(running, 1)
    both = tl.join(best, best * 2)
    one = tl.full((1,), 7, tl.uint8)
    tl.store(dst + tl.arange(0, 8), tl.sum(tl.sum(both, 2), 0) + tl.sum(where, 0) + one)


@triton.jit
def dtypes(src, counter, big, flag, BLOCK: tl.constexpr):
    x = tl.load(src + tl.arange(0, BLOCK))
    byte = x.to(tl.int8)
    unsigned = x.to(tl.uint32) * 3
    wide = x.to(tl.int64) * big
    half = x.to(tl.float16) / 4
    double = wide.to(tl.float64) / 3
    odd = ((x & 1) == 1) & flag
    ticket = tl.atomic_add(counter, tl.sum(odd.to(tl.int32)))
    kind: tl.constexpr = tl.uint16
    short = byte.to(kind)
    tl.store(src + tl.arange(0, BLOCK), unsigned + (half < double) + short + ticket, mask=odd)


def integers(*shape, dtype=torch.float32):
    return torch.randint(-4, 5, shape).to(dtype)


def product(dtype, out, result, **options):
    a, b, c = integers(32, 64, dtype=dtype), integers(64, 64, dtype=dtype), integers(32, 64)
    matmul[1, 2](a, b, c.to(result), 64, 64, 32, 32, out, **options)


def halves(*shape):
    return integers(*shape, dtype=torch.float16)


LAUNCHES = {
    "add": lambda: add[(3,)](torch.randn(600), torch.randn(600), torch.zeros(600), 600, 256),
    "softmax": lambda: softmax[(2,)](torch.randn(2, 50), torch.zeros(2, 50), 50, 64, num_warps=1),
    "matmul_fp16": lambda: product(torch.float16, tl.float32, torch.float16),
    "matmul_int8": lambda: product(torch.int8, tl.int32, torch.int64, num_warps=8),
    "blocks": lambda: blocks[(1,)](halves(32, 72), halves(72, 32), torch.zeros(32, 32), 72, 32),
    "attention": lambda: attention[(1,)](
        halves(16, 16), halves(32, 16), halves(32, 16), torch.zeros(16, 16), 32, 16, num_warps=2
    ),
    "calls": lambda: calls[(2,)](torch.randn(64), torch.zeros(64), 32),
    "collatz": lambda: collatz[(4,)](torch.tensor([6, 1, 9, 5]), torch.zeros(4, dtype=torch.int32)),
    "returned_pointers": lambda: returned_pointers[(2,)](integers(12), 12, num_warps=1),
    "styles": lambda: styles[(1,)](torch.tensor([7]).int(), num_warps=1),
    "loops": lambda: loops[(2,)](integers(16), integers(16), 2, 16),
    "shapes": lambda: shapes[(1,)](torch.randperm(256).float(), torch.zeros(8)),
    "dtypes": lambda: dtypes[(2,)](
        torch.arange(200, 328).int(), torch.zeros(1).int(), 2**40, True, 128
    ),
}
