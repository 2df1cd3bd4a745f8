"""Kernels for through_gdb.py, of the kinds that a debugger gets wrong unless the build helps it."""

import enum
import math

import numba_dpex as dpex
import numpy as np
from launches import FLOATS, INTS, LONGS, launch

STEP, SCALES = 3, (np.uint8(200), 0.5)
IS_CHECKED = False


@launch(INTS, INTS * 0)
@dpex.kernel
def jumps(item, a, out):
    i = item.get_id(0)
    total = 0
    for j in range(4):
        if j == 2:
            continue
        if j > i:
            break
        else:
            pass
        total += j
    else:
        total = -total
    n = 0
    while n < a[i] % 4:
        n += 1
        if n == 99:
            break
    # fmt: off
    while n < 5: n += 2  # noqa: E701
    out[i] = (
        total
        + max(n,
              i)
    )
    # fmt: on
    if IS_CHECKED:
        out[i] = 0
    pass


@dpex.device_func
def half_if_odd(number, fallback=7):
    if number % 2:
        half = number // 2
        return half
    return number + fallback


@launch(INTS, INTS * 0)
@dpex.kernel
def unassigned(item, a, out):
    i = item.get_id(0)
    bool1 = i > 2

    def shifted(v):
        if v % 2:
            odd = v + i  # noqa: F841
        return v + STEP

    square = lambda q: q * q  # noqa: E731
    for j in range(3):
        out[i] += shifted(j) + square(j) + square(2) + half_if_odd(j + i) + half_if_odd(2)
    if bool1:
        some = -a[i]  # noqa: F841
    dead = out[i] + 45
    dead = 1
    out[i] += dead


@launch(FLOATS, LONGS, FLOATS * 0)
@dpex.kernel
def changing_types(item, a, longs, out):
    i = item.get_id(0)
    x = i
    if i % 2:
        x = a[i] * SCALES[1]
    y = "text"
    y = longs[i] > 0
    y = longs[i]
    y = (np.uint8(200), 1.5, i > 0)
    y = a
    out[i] = y[i] + x
    y = longs
    out[i] += y[i] % 5


class Side(enum.IntEnum):
    LEFT = -1
    RIGHT = 2


def make_search(limit, weights):
    @dpex.device_func
    def index_over(a, start):
        for j in range(start, start + 2):
            if a[j] > limit:
                return j

    @dpex.kernel
    def search(item, a, out):
        i = item.get_id(0)
        weigh = lambda v: v * weights[0]  # noqa: E731
        found = index_over(a, i // 2)
        side = Side.LEFT if found is None else Side.RIGHT
        if found is None:
            found = -1
        out[i] = weigh(found) + side.value

    return search


search = launch(INTS, FLOATS * 0)(make_search(INTS[2].item(), (0.5, 3)))


@launch(LONGS, FLOATS, FLOATS * 0)
@dpex.kernel
def arithmetic(item, longs, a, out):
    i = item.get_id(0)
    one, three = 1, 3
    quotient = longs[i] // (one + three) + longs[-1 - i] % 7
    bits = (quotient >> 20) ^ (one << 40) ^ ~i
    for k in range(i % 3, -4, -2):
        bits += k * three
    root = math.sqrt(a[i]) + a[i] ** 2 + abs(one - three) / three
    out[i] = bits % 1000 + root + min(i, three)
