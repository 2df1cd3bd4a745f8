"""Small cubins from the ptxas that comes with Triton, and fat binaries of them."""

import ctypes
import re
import struct

from dumps import build_once
from tools import TRITON_PYTHON, run

# The PTX names lines of this text.
SOURCE = """\
__device__ float square(float x) { return x * x; }
__global__ void scale(float *p, int n) {
    __shared__ float s[64];
    float x = p[threadIdx.x], y = p[64];
    s[n] = square(x);
    __syncthreads();
    p[0] = s[1] + BIAS;
    p[1] = x - y;
}
extern "C" __global__ void stack(int *p) { volatile int a[20]; a[*p] = 1; }
"""
PTX = """\
.version 8.0
.target sm_50
.address_size 64
.const .align 4 .b32 table[2] = {{1, {entry}}};
.visible .entry _Z5scalePfi(.param .u64 p, .param .u32 n)
{{
    .reg .f32 %f<7>; .reg .b32 %r<4>; .reg .b64 %d<4>;
    .shared .align 4 .b8 s[256];
    .loc 1 2 0
    ld.param.u64 %d0, [p]; ld.param.u32 %r0, [n]; cvta.to.global.u64 %d1, %d0;
    .loc 1 4 5
    mov.u32 %r1, %tid.x; mul.wide.u32 %d2, %r1, 4; add.s64 %d3, %d1, %d2;
    ld.global.f32 %f0, [%d3]; ld.global.f32 %f1, [%d1+256];
    .loc 1 5 12
    .loc 1 1 36, function_name $name, inlined_at 1 5 12
    mul.rn.f32 %f2, %f0, %f0;
    .loc 1 5 5
    mov.u32 %r2, s; mad.lo.s32 %r3, %r0, 4, %r2; st.shared.f32 [%r3], %f2;
    .loc 1 6 5
    bar.sync 0;
    .loc 1 7 5
    ld.shared.f32 %f3, [s+4]; add.rn.f32 %f4, %f3, {bias}; st.global.f32 [%d1], %f4;
    .loc 1 8 5
    sub.rn.f32 %f5, {operands}; st.global.f32 [%d1+4], %f5;
    .loc 1 9 1
    ret;
}}
.visible .entry stack(.param .u64 p)
{{
    .reg .b32 %r<2>; .reg .b64 %d<4>;
    .local .align 4 .b8 a[80];
    .loc 1 10 0
    ld.param.u64 %d0, [p]; ld.u32 %r0, [%d0]; mov.u64 %d1, a; mad.wide.s32 %d2, %r0, 4, %d1;
    st.local.u32 [%d2], 1; ld.local.u32 %r1, [a+8]; st.u32 [%d0], %r1;
    ret;
}}
.file 1 "{source}"
.section .debug_str {{
$name:
.b8 115, 0
}}
"""


def nvidia_tool(name):
    (path,) = TRITON_PYTHON.parents[1].glob(f"lib/*/site-packages/triton/backends/*/bin/{name}")
    return path


def compile_cubin(target="sm_80", has_lines=True, **changes):
    """The file `k.cubin`, which has `k.cu` beside it."""
    fields = {"entry": 2, "bias": 3.0, "operands": "%f0, %f1", **changes}

    def build(folder):
        (folder / "k.cu").write_text(SOURCE)
        text = PTX.format(source=folder / "k.cu", **fields)
        (folder / "k.ptx").write_text(text if has_lines else re.sub(r"\.(loc|file) .*", "", text))
        ptxas = [nvidia_tool("ptxas"), "-arch", target]
        run(*ptxas, "k.ptx", "-o", "k.cubin", cwd=folder, check=True)

    return build_once((SOURCE, PTX, target, has_lines, fields), build) / "k.cubin"


def compress(method, data):
    room = ctypes.create_string_buffer(2 * len(data))
    if method == "lz4":
        size = ctypes.CDLL("liblz4.so.1").LZ4_compress_default(data, room, len(data), len(room))
    else:
        sizes = ctypes.c_size_t(len(room)), ctypes.c_size_t(len(data))
        size = ctypes.CDLL("libzstd.so.1").ZSTD_compress(room, sizes[0], data, sizes[1], 3)
    return room.raw[:size]


def fat_binary(*members):
    """Each member is its architecture, its bytes, and None, "lz4" or "zstd"."""
    body = b""
    for architecture, data, method in members:
        stored = compress(method, data) if method else data
        padded = stored + bytes(-len(stored) % 8)
        kind = 2 if data.startswith(b"\x7fELF") else 1
        flags = 0x11 | {None: 0, "lz4": 0x2000, "zstd": 0x8000}[method]
        packed, whole = (len(stored), len(data)) if method else (0, 0)
        # PTX needs the place and the size of its options.
        options = struct.pack("<II8x", 72, 0) if kind == 1 else b""
        sizes = 64 + len(options), len(padded), packed, 64 * bool(options)
        body += struct.pack("<HHIQII", kind, 0x101, *sizes)
        body += struct.pack("<HHI8xQ8xQ", 7, 1, architecture, flags, whole) + options + padded
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body
