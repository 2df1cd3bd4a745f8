"""The numba-dpex kernels that the checker runs, on the emulated GPU and in plain Python."""

import math

import dpnp
import numba_dpex as dpex
import numpy as np
from launches import FLOATS, GRID, INTS, LONGS, OTHERS, N, launch
from numba import float32
from numba_dpex import kernel_api as kapi


@dpex.device_func(debug=True)
def square(value):
    product = value * value
    return product


@dpex.device_func(debug=True)
def squared_length(x, y):
    across = square(x)
    up = square(y)
    return across + up


@launch(FLOATS, OTHERS, FLOATS * 0)
@dpex.kernel(debug=True)
def two_levels(item, xs, ys, out):
    i = item.get_id(0)
    length = squared_length(xs[i], ys[i])
    out[i] = length - xs[i]


@launch(LONGS, LONGS * 0)
@dpex.kernel(debug=True)
def signed_total(item, values, out):
    i = item.get_id(0)
    acc = 0
    for k in range(i % 6):
        value = values[k]
        if (i + k) % 2 == 1:
            acc += value
        else:
            acc -= value
    out[i] = acc


@launch(FLOATS, OTHERS, FLOATS * 0)
@dpex.kernel(debug=True)
def closure(item, a, b, c):
    i = item.get_id(0)
    bias = b[i]

    def shifted(v):
        doubled = v + v
        moved = doubled + bias
        return moved

    first = shifted(a[i])
    c[i] = shifted(first)


@launch(INTS, INTS * 0)
@dpex.kernel(debug=True)
def closures_in_branches(item, a, out):
    i = item.get_id(0)

    def clamp(v, top):
        if v > top:
            v = top
        return v

    def scaled(v):
        limited = clamp(v * 3, 20 + i)
        return limited + 1

    total = 0
    for k in range(1, i % 4 + 1):
        if a[k + i % 3] % 2 == 0:
            part = scaled(a[k])
        else:
            part = clamp(a[i], k + 4)
        total += part
    out[i] = total


@dpex.device_func(inline="always", debug=True)
def blend(left, right):
    mixed = left * right
    mixed = mixed + left
    return mixed


@dpex.device_func(inline="always", debug=True)
def blend_twice(value, other):
    once = blend(value, other)
    return blend(once, value)


@launch(FLOATS, OTHERS, FLOATS * 0)
@dpex.kernel(debug=True)
def always_inlined(item, a, b, c):
    i = item.get_id(0)
    near = blend(a[i], b[i])
    far = blend_twice(near, a[i])
    c[i] = far


@dpex.device_func(forceinline=True, debug=True)
def cube(value):
    squared = value * value
    return squared * value


@launch(FLOATS, OTHERS, FLOATS * 0)
@dpex.kernel(debug=True)
def forced(item, a, b, c):
    i = item.get_id(0)
    both = cube(a[i]) + cube(b[i])
    c[i] = both


@launch(GRID, GRID.T.copy(), np.zeros((4, 4), np.float32), size=(4, 4))
@dpex.kernel(debug=True)
def matrix_product(item, a, b, c):
    row = item.get_id(0)
    column = item.get_id(1)
    depth = a.shape[1]
    total = float32(0)
    for k in range(depth):
        term = a[row, k] * b[k, column]
        total += term
    c[row, column] = total


@launch(INTS[:16], kapi.LocalAccessor(8, dtype=np.int32), INTS[:16] * 0, size=(16,), group=(8,))
@dpex.kernel(debug=True)
def group_reverse(item, source, tile, out):
    i = item.get_global_id(0)
    slot = item.get_local_id(0)
    width = item.get_local_range(0)
    tile[slot] = source[i]
    kapi.group_barrier(item.get_group())
    partner = width - 1 - slot
    mirrored = tile[partner]
    out[i] = mirrored


@launch(INTS, INTS * 0)
@dpex.kernel(debug=True)
def collatz(item, starts, out):
    i = item.get_id(0)
    number = starts[i] + 0
    steps = 0
    while number != 1:
        if steps == 5:
            break
        steps += 1
        if number & 1 == 0:
            number = number >> 1
            continue
        number = 3 * number + 1
    out[i] = steps


@launch(FLOATS, np.float32(1.5), 3, FLOATS * 0)
@dpex.kernel(debug=True)
def reassigned(item, a, scale, shift, out):
    i = item.get_id(0)
    x = a[i]
    x = x * scale
    y = x + x
    shift = shift + i
    if shift > 18:
        return
    out[shift] = y
    x = float32(0)
    if y > scale + scale:
        x = a[shift] - y
    scale = x - y
    out[shift] = scale


@launch(LONGS, LONGS * 0)
@dpex.kernel(debug=True)
def nested_loops(item, a, out):
    i = item.get_id(0)
    best = -1
    for outer in range(i % 3 + 1):
        running = 0
        for inner in range(outer, i % 5):
            running += a[inner]
        if running > best:
            best = running
    out[i] = best


@launch(FLOATS, FLOATS * 0)
@dpex.kernel(debug=True)
def unrolled(item, a, out):
    i = item.get_id(0)
    power = a[i]
    total = float32(0)
    for k in range(3):
        weight = a[k] * power
        total += weight
        power *= a[i]
    out[i] = total


@dpex.device_func(debug=True)
def partial_sum(values, count):
    total = values[0]
    for k in range(count, 0, -1):
        total += values[k]
    return total


@launch(FLOATS, OTHERS, FLOATS * 0)
@dpex.kernel(debug=True)
def array_arguments(item, a, b, out):
    i = item.get_id(0)
    kept = a[i] * b[i]
    low = partial_sum(a, i % 3)
    high = partial_sum(b, 2)
    out[i] = low + high + kept


@launch(FLOATS, OTHERS, FLOATS * 0)
@dpex.kernel(debug=True)
def swaps_and_flags(item, a, b, out):
    i = item.get_id(0)
    low, high = a[i], b[i]
    is_odd = i % 2 == 1
    if is_odd:
        low, high = high, low
    root = math.sqrt(
        low * low + high * high,
    )
    chosen = root if i > 4 else low
    out[i] = chosen - high


@launch(FLOATS, FLOATS * 0)
@dpex.kernel(debug=True)
def private_window(item, a, out):
    i = item.get_id(0)
    window = kapi.PrivateArray(4, dpnp.float32)
    for k in range(4):
        window[k] = a[(i + k) % N]
    pick = i & 3
    picked = window[pick]
    out[i] = picked


@launch(FLOATS.astype(np.float64), np.zeros(N))
@dpex.kernel(debug=True)
def doubles(item, a, out):
    i = item.get_id(0)
    guess = 1
    for _ in range(i % 3):
        guess = (guess + a[i] / guess) * 0.5
    error = abs(guess * guess - a[i])
    out[i] = error
