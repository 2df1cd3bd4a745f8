"""More kernels for the checker, in styles that the rebuild has to tell apart."""

import enum

import numba_dpex as dpex
import numpy as np
from launches import FLOATS, GRID, INTS, LONGS, OTHERS, launch
from numba import float32

SIGNED = INTS - np.int32(9)


@dpex.device_func(debug=True)
def min_max(a, b):
    if a < b:
        return a, b
    return b, a


@launch(FLOATS, OTHERS, FLOATS * 0)
@dpex.kernel(debug=True)
def tuples(item, a, b, out):
    i = item.get_id(0)
    pair = min_max(a[i], a[19 - i])
    lo, hi = pair
    span = hi - lo
    out[i] = span * b[i]


@launch(FLOATS, FLOATS * 0)
@dpex.kernel(debug=True)
def stencil(item, a, out):
    i = item.get_id(0)
    n = a.shape[0]
    if i == 0 or i == n - 1:
        out[i] = a[i]
        return
    left = a[i - 1]
    right = a[i + 1]
    centre = a[i]
    result = (left + right) * float32(0.5) - centre
    out[i] = result


@launch(FLOATS, 6, LONGS * 0)
@dpex.kernel(debug=True)
def mandel(item, cs, limit, out):
    i = item.get_id(0)
    cr = cs[i] * float32(0.25)
    zr = float32(0.0)
    count = 0
    while count < limit and zr * zr < float32(4.0):
        t = zr * zr
        zr = t + cr
        count += 1
    out[i] = count


@launch(INTS, INTS * 0)
@dpex.kernel(debug=True)
def search(item, a, out):
    i = item.get_id(0)
    lo = 0
    hi = 19
    found = -1
    while lo <= hi:
        mid = (lo + hi) >> 1
        probe = a[mid]
        if probe == i:
            found = mid
            break
        elif probe < i:
            lo = mid + 1
        else:
            hi = mid - 1
    out[i] = found


@launch(LONGS, LONGS * 0)
@dpex.kernel(debug=True)
def nonlocals(item, a, out):
    i = item.get_id(0)
    total = a[i]

    def bump(by):
        nonlocal total
        total += by
        return total

    seen = bump(a[0])
    again = bump(seen)
    out[i] = total + again + seen


@launch(FLOATS, OTHERS, FLOATS * 0)
@dpex.kernel(debug=True)
def nested_closures(item, a, b, out):
    i = item.get_id(0)
    scale = b[i]

    def outer(x):
        def inner(y):
            z = y * scale
            return z + x

        u = inner(x)
        w = inner(u)
        return w - u

    sq = lambda t: t * t  # noqa: E731
    r = outer(a[i])
    r = sq(r)
    out[i] = r


@launch(GRID, np.zeros((4, 6), np.float32), size=(4, 6))
@dpex.kernel(debug=True)
def blur(item, g, out):
    y = item.get_id(0)
    x = item.get_id(1)
    total = float32(0)
    count = 0
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            yy = y + dy
            xx = x + dx
            if yy < 0 or yy >= 4 or xx < 0 or xx >= 6:
                continue
            total += g[yy, xx]
            count += 1
    out[y, x] = total + float32(count)


@launch(INTS, INTS * 0)
@dpex.kernel(debug=True)
def gcd(item, a, out):
    i = item.get_id(0)
    x = a[i] + 0
    y = i + 3
    while x != y:
        if x > y: x = x - y  # noqa: E701  # fmt: skip
        else: y = y - x  # noqa: E701  # fmt: skip
    big = max(x, 2); small = min(x, 2)  # noqa: E702  # fmt: skip
    out[i] = big - small


@dpex.device_func(debug=True)
def horner(coefficients, x, n):
    result = float32(0)
    for j in range(n):
        result = result * x + coefficients[j]
    return result


@launch(FLOATS, FLOATS * 0)
@dpex.kernel(debug=True)
def poly(item, a, out):
    i = item.get_id(0)
    best = float32(-1)
    where = 0
    for k in range(1, 4):
        value = horner(a, a[i], k)
        if value > best:
            best = value
            where = k
    out[i] = best + float32(where)


@launch(FLOATS, FLOATS * 0)
@dpex.kernel(debug=True)
def iterate(item, a, out):
    i = item.get_id(0)
    s = float32(0)
    prev, cur = 0, 1
    for step in range(0, i, 3):
        prev, cur = cur, prev + cur
        s += a[step]
    i = i + 1
    flag = s > 2
    out[i - 1] = s + float32(cur) if flag else float32(prev)


@launch(SIGNED, INTS * 0)
@dpex.kernel(debug=True)
def narrow_total(item, a, out):
    i = item.get_id(0)
    acc = 0
    for k in range(i):
        value = a[k]
        acc += value
    out[i] = acc


@launch(SIGNED, INTS * 0)
@dpex.kernel(debug=True)
def narrow_line(item, a, out):
    i = item.get_id(0)
    x = a[i] * 3
    y = x + a[0]
    z = y - i
    out[i] = z * y


@launch(SIGNED.astype(np.int16), (INTS * 0).astype(np.int16))
@dpex.kernel(debug=True)
def shorts(item, a, out):
    i = item.get_id(0)
    acc = 1
    for k in range(i):
        acc += a[k] * 5
    out[i] = acc


@launch(INTS, INTS * 0)
@dpex.kernel(debug=True)
def zeros_that_do_not_last(item, a, out):
    i = item.get_id(0)
    match a[i] & 1:
        case 1:
            y = a[i] + 5
        case _:
            y = 0
    t = 0; t += a[i] + 5  # noqa: E702  # fmt: skip
    bool1 = y * 2
    w = bool1 + a[0] + t
    out[i] = w


@launch(INTS, LONGS * 0)
@dpex.kernel(debug=True)
def dead_store(item, a, out):
    i = item.get_id(0)

    def twice(v):
        return v + v

    n = a[i] + 6
    if i & 1:
        out[i] = twice(n)
    n = 52 + i
    out[i] += a[i]


@launch(INTS, INTS * 0)
@dpex.kernel(debug=True)
def rewritten_in_place(item, a, out):
    i = item.get_id(0)
    low = (i * 2) & 255
    out[i] = a[i]
    moved = a[i] + 4
    out[i] += low + low + a[moved & 3]


@launch(INTS, INTS * 0)
@dpex.kernel(debug=True)
def uncalled_closure(item, a, out):
    i = item.get_id(0)

    def never(v):
        return v + 1

    out[i] = a[i]


@launch(FLOATS, INTS, FLOATS * 0)
@dpex.kernel(debug=True)
def zero_becomes_real(item, a, counts, out):
    i = item.get_id(0)
    total = 0
    for k in range(counts[i] & 3):
        total += a[k]
    out[i] = total


@launch(SIGNED, SIGNED.astype(np.uint32), SIGNED.astype(np.uint64), LONGS * 0)
@dpex.kernel(debug=True)
def changing_signs(item, a, b, c, out):
    i = item.get_id(0)
    n = a[i]
    out[i] = n
    n = b[i]
    out[i] += n
    m = a[19 - i] * out[i]
    out[i] = m
    m = c[i]
    out[i] += m > 5


@launch(INTS, FLOATS, LONGS, FLOATS * 0)
@dpex.kernel(debug=True)
def changing_tuples(item, a, b, c, out):
    i = item.get_id(0)
    pair = (a[i], a[19 - i])
    out[i] = pair[i & 1]
    pair = (b[i], b[19 - i])
    out[i] += pair[i & 1]
    v = a
    out[i] += v[i]
    v = b
    out[i] += v[i]


@launch(SIGNED.astype(np.uint8), FLOATS, INTS * 0)
@dpex.kernel(debug=True)
def unsigned_tuples(item, a, b, out):
    i = item.get_id(0)
    pair = (a[i], a[19 - i])
    mixed = (b[i], a[i], (a[0], a[1]), a[i] > 3, (i, a[2]))
    out[i] = pair[i & 1]
    out[i] += mixed[0] + mixed[1]


@launch(SIGNED.astype(np.uint8), SIGNED, INTS * 0)
@dpex.kernel(debug=True)
def tuples_unlike_the_arrays(item, a, b, out):
    i = item.get_id(0)
    small = (np.int8(a[i]), np.int8(a[19 - i]))
    halves = (np.uint16(b[i]), np.uint16(b[19 - i]))
    wide = np.uint64(b[i])
    state = (wide, ~wide)
    out[i] = small[i & 1] + halves[i & 1]
    out[i] += state[i & 1] >> np.uint64(60)


@dpex.device_func(debug=True)
def long_header(
    value,
    step,
):
    moved = value + step
    return moved * moved


@launch(INTS, INTS * 0)
@dpex.kernel(debug=True)
def documented(item, a, out):
    """Numba says that a function is defined on the line before its first statement.

    That is not always the line of `def`."""

    # Here it is this one.
    i = item.get_id(0)
    out[i] = long_header(a[i], 2)


class Side(enum.IntEnum):
    LEFT = -1
    RIGHT = 2


@launch(SIGNED, INTS * 0)
@dpex.kernel(debug=True)
def enums(item, a, out):
    i = item.get_id(0)
    side = Side.LEFT if a[i] < 0 else Side.RIGHT
    out[i] = side.value
    out[i] += side == Side.LEFT


@launch(INTS, INTS * 0)
@dpex.kernel(debug=True)
def renamed_closure(item, a, out):
    i = item.get_id(0)
    x = 5

    def bump():
        nonlocal x
        x = 9

    out[i] = a[i] + x
    again = bump
    again()
    y = a[i] * x
    out[i] += y


@launch(INTS, INTS * 0)
@dpex.kernel(debug=True)
def unrolled_constants(item, a, out):
    i = item.get_id(0)
    out[i] = a[i]
    p, q = 1, 2
    for _ in range(i & 3):
        p, q = q, p + q
    out[i] += p * q


def make_kernel(scale):
    @dpex.device_func(debug=True)
    def scaled(v):
        product = v * scale
        return product

    @dpex.kernel(debug=True)
    def from_a_factory(item, a, out):
        def plus(v):
            total = v + a[0]
            return total

        i = item.get_id(0)
        x = scaled(a[i])
        y = plus(x)
        out[i] = x + y

    return from_a_factory


launch(LONGS, LONGS * 0)(make_kernel(3))
