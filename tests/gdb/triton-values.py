from typing import NamedTuple

import numpy as np
import triton
import triton.language as tl

SCALE = tl.constexpr(0.5)


class Pair(NamedTuple):
    data: object
    size: object


@triton.jit
def values(pair, out_ptr, same_ptr, MODE: tl.constexpr, BIAS: tl.constexpr):
    x = tl.load(pair.data + tl.arange(0, 4)) * SCALE
    brain = x.to(tl.bfloat16)
    small = x.to(tl.float8e5)
    one = tl.sum(brain.to(tl.float32)).to(tl.bfloat16)
    if MODE == "twice":
        x *= 2
    else:
        x *= 3
    ptrs = out_ptr + tl.arange(0, 4) * 2
    for i in range(3):
        x += same(i)
    tl.store(ptrs, x + small.to(tl.float32) * 0 + one * 0)
    tl.store(ptrs + 8, x, mask=tl.program_id(0) == 1)


@triton.jit
def same(number):
    number = number.to(tl.float32) + 0.5
    number = (number + 1).to(tl.int32)
    return number - 1


data, out = np.array([3, 5, 514, -1], np.float32), np.zeros(8, np.float32)
values[(2,)](Pair(data, 4), out, out, "twice", None)
