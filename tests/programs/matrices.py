"""Matrix products, bfloat16 and 2-D blocks in OpenCL C, against NumPy.

Usage: matrices.py OPTIONS
Prints a JSON object: for each extension that the device reports, how many kernels were right.
The layouts are those of the extensions' specifications.
"""

import itertools
import json
import sys
from collections import Counter

import numpy as np
import pyopencl as cl
from numpy.testing import assert_array_equal

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
device = context.devices[0]
LANES = 8 if "dg2" in device.name else 16
MAD = "cl_intel_subgroup_matrix_multiply_accumulate"
SPLIT_MAD = "cl_intel_subgroup_split_matrix_multiply_accumulate"
INTEGERS = {1: "char", 2: "short", 4: "int"}
random = np.random.default_rng(1)
kernels = []


def add_kernel(extension, parameters, body, arrays, expected, items=LANES):
    """The kernel is to leave `expected` in the last of the arrays."""
    if extension in device.extensions.split():
        source = f"""__attribute__((intel_reqd_sub_group_size({LANES})))
            kernel void k{len(kernels)}({parameters}) {{ int id = get_global_id(0); {body} }}"""
        kernels.append((extension, source, arrays, expected, items))


def vector(name, count):
    return f"{name}{count}" if count > 1 else name


def to_bfloat(values):
    """The nearest, found by comparing the distances to both neighbours."""
    below = values.astype(np.float32).view(np.uint32) >> 16
    distances = [abs(from_bfloat(bits).astype(np.float64) - values) for bits in (below, below + 1)]
    up = (distances[1] < distances[0]) | ((distances[1] == distances[0]) & (below % 2 == 1))
    return (below + up).astype(np.uint16)


def from_bfloat(bits):
    return (bits.astype(np.uint32) << 16).view(np.float32)


# ---- Matrix products ----


def factor(kind, shape):
    """Random values, and their bits."""
    if kind[0] in "iu":
        bits = int(kind[1:])
        values = random.integers(0, 2**bits, shape) - (kind[0] == "i") * 2 ** (bits - 1)
        return values, values % 2**bits, bits
    values = (random.normal(size=shape) * 2.0 ** random.integers(-18, 4, shape)).astype(np.float32)
    if kind == "f16":
        return values.astype(np.float16), values.astype(np.float16).view(np.uint16), 16
    if kind == "bf16":
        return from_bfloat(to_bfloat(values)), to_bfloat(values), 16
    return (values.view(np.uint32) >> 13 << 13).view(np.float32), values.view(np.uint32), 32


def pack(fields, bits, size):
    """Joins neighbours in the last axis into integers of `size` bytes, the first lowest."""
    fields = fields.astype(np.uint64).reshape(*fields.shape[:-1], -1, 8 * size // bits)
    shifts = np.arange(0, 8 * size, bits, dtype=np.uint64)
    return (fields << shifts).sum(-1).astype(f"u{size}")


def multiply_add(a, b, c):
    """With one rounding to a float for each product."""
    if c.dtype == np.int32:
        return (c + a @ b).astype(np.int32)
    for k in range(len(b)):
        c = (c + np.outer(a[:, k].astype(np.float64), b[k].astype(np.float64))).astype(np.float32)
    return c


def add_product(a_kind, b_kind, rows, sum_type=None, is_split=False):
    depth = 8 if a_kind == "tf32" else 16 if "f" in a_kind else 32 if "8" in a_kind + b_kind else 64
    a, a_fields, a_bits = factor(a_kind, (rows, depth))
    b, b_fields, b_bits = factor(b_kind, (depth, LANES))
    size = 4 if a_kind == "tf32" else depth * a_bits // 8 // LANES
    if size == 0:
        return
    groups = 1 + is_split
    a_words = pack(a_fields, a_bits, size)
    a_words = np.resize(a_words, max(a_words.size, LANES)).reshape(groups, -1, LANES)
    b_words = np.tile(pack(b_fields.T, b_bits, 4), (groups, 1))
    a_type, b_type = ("u" * (kind[0] == "u") for kind in (a_kind, b_kind))
    a_type, b_type = (
        ("float",) * 2 if a_kind == "tf32" else (a_type + INTEGERS[size], b_type + "int")
    )
    if "f" in a_kind:
        c = random.normal(size=(rows, LANES)).astype(np.float32)
    else:
        c = random.integers(-(2**31), 2**31, (rows, LANES), np.int32)
    if sum_type == "half":
        c = c.astype(np.float16)
        d = multiply_add(a, b, c).astype(np.float16)
    elif sum_type == "short":
        c = to_bfloat(c)
        d = to_bfloat(multiply_add(a, b, from_bfloat(c)))
    else:
        sum_type, d = "float" if "f" in a_kind else "int", multiply_add(a, b, c)
    add_kernel(
        SPLIT_MAD if is_split else MAD + "_tf32" * (a_kind == "tf32"),
        f"global {vector(a_type, a_words.shape[1])} *a,"
        f"global {vector(b_type, b_words.shape[1])} *b,"
        f"global {vector(sum_type, rows)} *c",
        f"c[id] = intel_sub_group_{a_kind}_{b_kind}{'_split' * is_split}_matrix_mad_k{depth}"
        "(a[id], b[id], c[id]);",
        [a_words.transpose(0, 2, 1), b_words, np.tile(c.T, (groups, 1))],
        np.tile(d.T, (groups, 1)),
        groups * LANES,
    )


for rows in (1, 2, 4, 8):
    for kinds in [("f16", "f16"), ("bf16", "bf16"), ("tf32", "tf32"), ("i8", "u8")]:
        add_product(*kinds, rows)
        if rows > 1 and "tf32" not in kinds:
            add_product(*kinds, rows, is_split=True)
    if LANES == 16:
        add_product("f16", "f16", rows, "half")
        add_product("bf16", "bf16", rows, "short")
for a_bits, b_bits in itertools.product("842", repeat=2):
    add_product("u" + a_bits, "i" + b_bits, 8)
    add_product("i" + a_bits, "u" + b_bits, 2)
add_product("i8", "i8", 8)
add_product("u8", "u8", 8)

# ---- Conversions ----

TIES = [0x3F808000, 0x3F818000, 0xBF808000, 0x3F808001, 0x3F807FFF, 0x8000, 0x18000, 0x7FFFFF]
floats = np.append(TIES, random.integers(0, 0x7F000000, 56) | np.arange(56) % 2 << 31)
floats = floats.astype(np.uint32).view(np.float32)
limits = np.array([np.inf, -np.inf, 3.4e38, -0.0, np.nan], np.float32)
add_kernel(
    "cl_intel_bfloat16_conversions",
    "global float *in, global float *out",
    "out[id] = intel_convert_as_bfloat16_float(intel_convert_bfloat16_as_ushort(in[id])) * 2;",
    [np.append(floats[:-5], limits), np.zeros(64, np.float32)],
    np.append(from_bfloat(to_bfloat(floats[:-5])) * 2, [np.inf, -np.inf, np.inf, -0.0, np.nan]),
    64,
)
fractions, exponents = np.frexp(np.append(floats[8:], 1 + np.arange(8) / 2048))
add_kernel(
    MAD + "_tf32",
    "global float *in, global float *out",
    "out[id] = intel_convert_tfloat32_as_float(in[id]);",
    [np.ldexp(fractions, exponents).astype(np.float32), np.zeros(64, np.float32)],
    np.ldexp(np.rint(fractions * 2048) / 2048, exponents) * (exponents > -126),
    64,
)

# ---- 2-D blocks, in a matrix of 40 rows of 128 bytes with a pitch of 192 ----

HEIGHT, WIDTH, PITCH, MARGIN = 40, 128, 192, 64
BLOCKS = "cl_intel_subgroup_2d_block_io"


def corners(size):
    """Inside, over two corners, and outside."""
    return np.array([(4, 3), (-4, -3), (WIDTH // size - 8, HEIGHT - 5), (4, HEIGHT)], np.int32)


def add_read(way, size, rows, columns, count, slot_size):
    matrix = random.integers(1, 256, (HEIGHT, PITCH), np.uint8).view(f"u{size}")
    padded = np.pad(matrix[:, : WIDTH // size], MARGIN)
    expected = []
    for x, y in corners(size) + MARGIN:
        tiles = np.hsplit(padded[y : y + rows, x : x + count * columns], count)
        if way == "_transpose":
            tiles = [tile.T for tile in tiles]
        elif way == "_transform":
            tiles = [pack(tile.T, 8 * size, 4).T for tile in tiles]
        expected.append(np.ravel(tiles).view(f"u{slot_size}").reshape(-1, LANES).T)
    expected = np.concatenate(expected)
    slot, slots = "u" + INTEGERS[slot_size], expected.shape[1]
    shape = f"{8 * size}b_{rows}r{columns}x{count}c(matrix, {WIDTH}, {HEIGHT}, {PITCH}, at[id / 16]"
    add_kernel(
        BLOCKS,
        f"global void *matrix, global int2 *at, global {slot} *out",
        f"""{slot} tiles[{slots}];
        intel_sub_group_2d_block_prefetch_16b_8r16x2c(matrix, 4096, 4096, 4096, (int2)(0, 999));
        intel_sub_group_2d_block_read{way}_{shape}, tiles);
        for (int i = 0; i < {slots}; i++) out[id * {slots} + i] = tiles[i];""",
        [matrix, corners(size), np.zeros_like(expected)],
        expected,
        len(expected),
    )


def add_write(size, rows):
    matrix = np.zeros((HEIGHT, PITCH // size), f"u{size}")
    tiles = random.integers(1, 256, (4, rows, 16)).astype(matrix.dtype)
    padded, expected = np.pad(matrix, MARGIN), matrix.copy()
    at = corners(size) + [(0, 8), (0, 0), (0, 0), (0, 0)]
    for (x, y), tile in zip(at + MARGIN, tiles, strict=True):
        padded[y : y + rows, x : x + 16] = tile
    expected[:, : WIDTH // size] = padded[MARGIN:-MARGIN, MARGIN : MARGIN + WIDTH // size]
    slot = "u" + INTEGERS[size]
    add_kernel(
        BLOCKS,
        f"global {slot} *in, global int2 *at, global void *matrix",
        f"""{slot} tile[{rows}];
        for (int i = 0; i < {rows}; i++) tile[i] = in[id * {rows} + i];
        intel_sub_group_2d_block_write_{8 * size}b_{rows}r16x1c(
            matrix, {WIDTH}, {HEIGHT}, {PITCH}, at[id / 16], tile);""",
        [tiles.transpose(0, 2, 1), at.astype(np.int32), matrix],
        expected,
        64,
    )


if LANES == 16:
    add_read("", 1, 4, 32, 2, 2)
    add_read("", 1, 8, 16, 4, 1)
    add_read("", 2, 1, 16, 1, 2)
    add_read("", 2, 32, 16, 2, 2)
    add_read("", 4, 8, 8, 2, 4)
    add_read("", 4, 16, 16, 1, 4)
    add_read("_transform", 1, 32, 16, 4, 4)
    add_read("_transform", 2, 16, 16, 1, 4)
    add_read("_transform", 2, 32, 16, 2, 4)
    add_read("_transpose", 4, 16, 8, 1, 4)
    for size, rows in [(1, 8), (2, 1), (2, 4), (4, 8)]:
        add_write(size, rows)

sources = ["#pragma OPENCL EXTENSION cl_khr_fp16 : enable"] + [kernel[1] for kernel in kernels]
program = kernels and cl.Program(context, "\n".join(sources)).build(sys.argv[1], cache_dir=False)
for number, (_, source, arrays, expected, items) in enumerate(kernels):
    arrays = [np.ascontiguousarray(array) for array in arrays]
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in arrays]
    cl.Kernel(program, f"k{number}")(queue, (items,), (items,), *buffers)
    cl.enqueue_copy(queue, arrays[-1], buffers[-1])
    assert_array_equal(arrays[-1], expected, source)
print(json.dumps(Counter(kernel[0].removeprefix("cl_intel_") for kernel in kernels)))
