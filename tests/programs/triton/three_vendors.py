"""Fills Triton's cache with two kernels for three vendors, with no GPU."""

from types import SimpleNamespace

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def product(a, b):
    return a * b


@triton.jit
def add(x, y, out, n):
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    a = tl.load(x + i, mask=i < n)
    b = tl.load(y + i, mask=i < n)
    tl.store(out + i, product(a, b), mask=i < n)  # @ store


@triton.jit
def fill(out):
    tl.store(out + tl.arange(0, 128), 7.0)


# Intel's back end would build a C module, to name the GPU.
backend = triton.backends.backends["intel"].compiler
parser = SimpleNamespace(parse_device_arch=lambda _: "")
backend.__init__.__globals__["compile_module_from_src"] = lambda *_: parser
# SYCL's number for Battlemage.
features = {"sub_group_sizes": [16, 32], "max_work_group_size": 1024, "architecture": 0x500400400}
intel, nvidia = GPUTarget("xpu", features, 32), GPUTarget("cuda", 80, 32)

signature = {"x": "*fp32", "y": "*fp32", "out": "*fp32", "n": "i32"}
for target in intel, nvidia, GPUTarget("hip", "gfx1030", 32):
    triton.compile(triton.compiler.ASTSource(add, signature), target)
for warps in 1, 4:
    triton.compile(triton.compiler.ASTSource(fill, {"out": "*fp32"}), nvidia, {"num_warps": warps})
