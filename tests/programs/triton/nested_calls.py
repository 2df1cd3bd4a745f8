"""Calls of @triton.jit functions. With a folder, it writes the kernel's stages there, as Triton
compiles them with no adapter. Otherwise it launches the kernel."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import triton
import triton.language as tl
from nested_helpers import add, fetch


@triton.jit
def once(x, i):
    return fetch(x, i) * 3  # @ once


@triton.jit
def either(x, i, FIRST: tl.constexpr):
    if FIRST:
        return fetch(x, i + 128) * 5  # @ either.first
    else:
        return fetch(x, i + 256) * 7  # @ either.second


@triton.jit
def twice(x, i):
    low = fetch(x, i + 384)  # @ twice.first
    high = fetch(x, i + 512)  # @ twice.second
    return low * high


@triton.jit
def spread(v):
    mean = tl.sum(v) / 128  # @ spread.first
    centred = v - mean
    squares = centred * centred
    total = tl.sum(squares)  # @ spread.second
    return total + 1


@triton.jit
def nested(x, out, rounds):
    i = tl.arange(0, 128)
    a = once(x, i)  # @ nested.once
    b = either(x, i, False)  # @ nested.either
    c = twice(x, i)  # @ nested.twice
    peak = tl.max(a, axis=0)  # @ nested.max
    total = tl.reduce(b, 0, add)  # @ nested.reduce
    for k in range(rounds):
        c += tl.load(x + i * 2 + k)  # @ nested.loop
    c *= spread(c)  # @ nested.spread
    tl.store(out + i, c + peak + total)  # @ nested.store


def write_stages(folder):
    backend = triton.backends.backends["intel"].compiler
    parser = SimpleNamespace(parse_device_arch=lambda _: "")
    backend.__init__.__globals__["compile_module_from_src"] = lambda *_: parser
    features = {"sub_group_sizes": [16, 32], "max_work_group_size": 1024, "has_fp64": True}
    target = triton.backends.compiler.GPUTarget("xpu", features, 32)
    signature = {"x": "*fp32", "out": "*fp32", "rounds": "i32"}
    kernel = triton.compile(triton.compiler.ASTSource(nested, signature), target)
    for stage in "ttgir", "llir":
        (folder / f"nested.{stage}").write_text(kernel.asm[stage])
    (folder / "nested.spv").write_bytes(kernel.asm["spv"])


if sys.argv[1:]:
    write_stages(Path(sys.argv[1]))
else:
    nested[(1,)](np.ones(640, np.float32), np.ones(128, np.float32), 3)
