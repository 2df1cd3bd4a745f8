"""Usage: tuned.py [BUG]. Adds to an array in place, with a kernel that is autotuned."""

import sys

import numpy as np
import triton
import triton.language as tl


@triton.autotune([triton.Config({"BLOCK": size}) for size in (16, 32, 128)], key=["n"])
@triton.heuristics({"LAST": lambda named: named["x"].shape[0] - 1})
@triton.jit
def bump(x, n, BUG: tl.constexpr, LAST: tl.constexpr, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK > 16)
    i = tl.program_id(0) * BLOCK + tl.arange(0, 32 if BUG == "short" else BLOCK)
    mask = i <= (1000 if BUG == "unmasked" else LAST)
    tl.store(x + i, tl.load(x + i, mask=mask) + 1, mask=mask)


for n in 96, 64:
    x = np.zeros(n, np.float32)
    bump[lambda named: (triton.cdiv(named["n"], named["BLOCK"]),)](x, n, BUG="".join(sys.argv[1:]))
    print(x.min(), x.max(), bump.best_config.kwargs["BLOCK"])
