import numpy as np
import triton
import triton.language as tl


@triton.jit
def spin(flag):
    x = tl.arange(0, 128)
    while tl.atomic_add(flag, 0) == 0:
        x += tl.load(
            flag + 1,
        )


spin[(1,)](np.array([0, 1], np.int32))
