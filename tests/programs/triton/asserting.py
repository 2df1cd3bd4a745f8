"""A kernel that prints, and whose assertion fails in one program of six."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def roots(x, BLOCK: tl.constexpr):
    program = tl.program_id(1) * 3 + tl.program_id(0)
    values = tl.load(x + program * BLOCK + tl.arange(0, BLOCK))
    if program == 0:
        tl.device_print("root", tl.sqrt(values))
    tl.device_assert(values >= 0, "negative input")


x = np.arange(6 * 32, dtype=np.float32)
x[5 * 32 + 7] = -1
roots[(3, 2)](x, BLOCK=32, num_warps=1, debug=True)
