"""Kernels that read and write images, against OpenCL's formulas in NumPy.

It runs on PoCL too, without what that lacks. IMAGE_OPTIONS adds options to the build. With
IMAGE_TALLY, it prints the outcome of each case, and one that differs is no failure.
"""

import itertools
import os

import numpy as np
import pyopencl as cl
from cases import run_cases
from image_objects import TYPES, context, fetch, flags, make_image, queue
from numpy.testing import assert_allclose, assert_array_equal

random = np.random.default_rng(5)
is_pocl = "Portable" in context.devices[0].platform.name
if is_pocl:
    del TYPES["image1d_buffer_t"]
MODES = ["CLAMP", "CLAMP_TO_EDGE", "REPEAT", "MIRRORED_REPEAT"]
# Whether coordinates are normalized, the addressing mode and the filter.
SAMPLERS = [
    (normalized, mode, kind)
    for normalized, mode, kind in itertools.product((False, True), MODES, ("NEAREST", "LINEAR"))
    if normalized or "REPEAT" not in mode
]
# For red, green, blue and alpha: the channel that has it.
ORDERS = {"R": "0---", "A": "---0", "RG": "01--", "RGBA": "0123", "BGRA": "2103", "DEPTH": "0---"}
ORDERS |= {"INTENSITY": "0000", "LUMINANCE": "000-", "sRGBA": "0123", "sBGRA": "2103"}
STORAGE = {"SNORM_INT8": "i1", "SNORM_INT16": "i2", "UNORM_INT8": "u1", "UNORM_INT16": "u2"}
STORAGE |= {f"SIGNED_INT{8 * size}": f"i{size}" for size in (1, 2, 4)}
STORAGE |= {f"UNSIGNED_INT{8 * size}": f"u{size}" for size in (1, 2, 4)}
STORAGE |= {"HALF_FLOAT": "f2", "FLOAT": "f4"}

HEAD = """
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define READ_HALF(...) convert_float4(read_imageh(__VA_ARGS__))
#define WRITE_HALF(image, at, colour) write_imageh(image, at, convert_half4(colour))
#else
#define READ_HALF(...) (float4)0
#define WRITE_HALF(...)
#endif
#define READ(way, ...)                                                \\
    case way: out[i] = as_uint4(read_imagef(__VA_ARGS__)); break;     \\
    case way + 1: out[i] = as_uint4(read_imagei(__VA_ARGS__)); break; \\
    case way + 2: out[i] = read_imageui(__VA_ARGS__); break;

kernel void half_read(read_only image2d_t image, sampler_t sampler, global float4 *points,
                      global float4 *out)
{
    out[get_global_id(0)] = READ_HALF(image, sampler, points[get_global_id(0)].xy);
}

kernel void update(read_write image2d_t flat, read_write image3d_t solid)
{
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    write_imagei(solid, at, read_imagei(solid, at).wzyx + 1);
    if (at.z == 0)
        write_imagef(flat, at.xy, 2 * read_imagef(flat, at.xy).y);
}

kernel void mirror(read_write image2d_t image)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 other = read_imagef(image, get_image_dim(image) - 1 - at);
    work_group_barrier(CLK_IMAGE_MEM_FENCE);
    write_imagef(image, at, other);
}

#ifdef cl_intel_subgroups
__attribute__((intel_reqd_sub_group_size(16)))
kernel void blocks(read_only image2d_t from, write_only image2d_t to, int2 corner, int2 target,
                   global uint8 *words, global ushort2 *shorts)
{
    uint8 rows = intel_sub_group_block_read8(from, corner);
    words[get_global_id(0)] = rows;
    shorts[get_global_id(0)] = intel_sub_group_block_read_us2(from, corner);
    intel_sub_group_block_write4(to, target, rows.lo);
}

kernel void depth(read_only image2d_depth_t from, write_only image2d_depth_t to)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, at) / 2);
}
#endif

constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
float4 look(read_only image2d_t image, sampler_t sampler, float2 at)
{
    return read_imagef(image, sampler, at);
}

kernel void inline_samplers(sampler_t unused, read_only image2d_t spare, read_only image2d_t image,
                            sampler_t given, global float4 *points, global float4 *out)
{
    const sampler_t mirror = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT |
                             CLK_FILTER_NEAREST;
    const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    int i = get_global_id(0);
    out[2 * i].xz = look(image, edge, points[i].xy).yw;
    out[2 * i].y = look(image, given, points[i].xy).z;
    out[2 * i].w = read_imagef(image, mirror, points[i].xy).x;
    out[2 * i + 1].xyz = read_imagef(image, border, points[i].xy).xzw;
    out[2 * i + 1].w = read_imagef(image, edge, points[0].xy).y;
}
"""
TEMPLATE = """
kernel void read_TYPE(read_only TYPE image, sampler_t sampler, int way, global float4 *points,
                      global uint4 *out)
{
    int i = get_global_id(0);
    int4 whole = convert_int4(points[i]);
    switch (way) {
    READ(0, image, whole.AXES)
#if SAMPLED
    READ(3, image, sampler, whole.AXES)
    READ(6, image, sampler, points[i].AXES)
#endif
    case 9: out[i] = (uint4)(SIZES); break;
    case 10:
        out[i].xy = (uint2)(get_image_channel_order(image), get_image_channel_data_type(image));
    }
}

kernel void write_TYPE(write_only TYPE image, int way, global uint4 *colours)
{
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    uint4 colour = colours[(at.z * get_global_size(1) + at.y) * get_global_size(0) + at.x];
    switch (way) {
    case 0: write_imagef(image, at.AXES, as_float4(colour)); break;
    case 1: write_imagei(image, at.AXES, as_int4(colour)); break;
    case 2: write_imageui(image, at.AXES, colour); break;
    case 3: WRITE_HALF(image, at.AXES, as_float4(colour));
    }
}
"""
UNSAMPLED, BY_INTEGER, BY_FLOAT, SIZES, FORMAT = 0, 3, 6, 9, 10


def instantiate(name):
    count = len(TYPES[name][1])
    queries = ["width", "height", "depth"][:count]
    if "array" in name:
        queries[-1] = "array_size"
    sizes = [f"get_image_{query}(image)" for query in queries] + ["0"] * (4 - count)
    text = TEMPLATE.replace("TYPE", name).replace("AXES", ["x", "xy", "xyzw"][count - 1])
    return text.replace("SIZES", ", ".join(sizes)).replace("SAMPLED", str(+("buffer" not in name)))


options = "-cl-std=CL3.0 " + os.environ.get("IMAGE_OPTIONS", "")
program = cl.Program(context, HEAD + "".join(map(instantiate, TYPES))).build(options)


# ---- The reference ----


def variant(channel_type):
    """0 for read_imagef, 1 for read_imagei and 2 for read_imageui."""
    return {"SIGNED": 1, "UNSIGNED": 2}.get(channel_type.partition("_")[0], 0)


def colour_type(channel_type):
    return np.dtype(["f4", "i4", "u4"][variant(channel_type)])


def random_texels(name, order, channel_type):
    shape = (*TYPES[name][1][::-1], len(set(ORDERS[order]) - {"-"}))
    storage = np.dtype(STORAGE[channel_type])
    if storage.kind == "f":
        return random.uniform(-4, 4, shape).astype(storage)
    limits = np.iinfo(storage)
    texels = random.integers(limits.min, limits.max, shape, storage, endpoint=True)
    texels.flat[:2] = limits.min, limits.max
    return texels


def decode(texels, order, channel_type):
    values = texels.astype(np.float64)
    if "NORM" in channel_type:
        values = np.maximum(values / np.iinfo(texels.dtype).max, -1)
    colours = np.zeros((*texels.shape[:-1], 4)) + [0, 0, 0, 1]
    for component, channel in enumerate(ORDERS[order]):
        if channel != "-":
            colours[..., component] = values[..., int(channel)]
    if order[0] == "s":
        rgb = colours[..., :3]
        rgb[:] = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return colours


def encode(colours, order, channel_type):
    storage = np.dtype(STORAGE[channel_type])
    channels = sorted(set(ORDERS[order]) - {"-"})
    values = colours[..., [ORDERS[order].index(channel) for channel in channels]]
    if storage.kind == "f":
        with np.errstate(over="ignore"):
            return values.astype(storage)
    limits = np.iinfo(storage)
    if "NORM" in channel_type:
        values = np.rint(np.clip(values, -1, 1) * np.float32(limits.max))
    return np.clip(values.astype(np.int64), limits.min, limits.max).astype(storage)


def neighbours(point, extent, sampler):
    """Along one axis, each texel that counts, with its weight."""
    normalized, mode, kind = sampler
    if mode == "REPEAT":
        point -= np.floor(point)
    elif mode == "MIRRORED_REPEAT":
        point = abs(point - 2 * np.rint(point / 2))
    place = point * (extent if normalized else 1) - (0.5 if kind == "LINEAR" else 0)
    first = int(np.floor(place))
    weight = place - first if kind == "LINEAR" else 0
    texels = np.array([first, first + 1])
    if mode != "CLAMP":
        texels = texels % extent if mode == "REPEAT" else texels.clip(0, extent - 1)
    return list(zip(texels, (1 - weight, weight), strict=True))[: 1 + (kind == "LINEAR")]


def sample(colours, border, is_array, sampler, points):
    extent = colours.shape[-2::-1]
    result = np.zeros((len(points), 4))
    for total, point in zip(result, points.tolist(), strict=True):
        axes = [neighbours(point[i], size, sampler) for i, size in enumerate(extent)]
        if is_array:
            axes[-1] = [(int(np.clip(np.rint(point[len(extent) - 1]), 0, extent[-1] - 1)), 1)]
        for corner in itertools.product(*axes):
            at, weights = zip(*corner, strict=True)
            is_inside = all(0 <= i < size for i, size in zip(at, extent, strict=True))
            total += np.prod(weights) * (colours[at[::-1]] if is_inside else border)
    return result


# ---- The device ----


def expect(label, found, expected, rtol=0, atol=0):
    if os.environ.get("IMAGE_TALLY"):
        print("same" if np.allclose(found, expected, rtol, atol) else "differs", label)
    else:
        assert_allclose(found, expected, rtol, atol, err_msg=label)


def make_sampler(normalized, mode, kind):
    modes = getattr(cl.addressing_mode, mode), getattr(cl.filter_mode, kind)
    return cl.Sampler(context, normalized, *modes)


def upload(array):
    return cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=np.ascontiguousarray(array))


def launch(kernel, arguments, points, dtype, rows=1):
    out = np.zeros((len(points) * rows, 4), dtype)
    buffer = upload(out)
    kernel(queue, (len(points),), None, *arguments, upload(points.astype(np.float32)), buffer)
    cl.enqueue_copy(queue, out, buffer)
    return out


def read(name, image, way, points, dtype, sampler=SAMPLERS[0]):
    arguments = image, make_sampler(*sampler), np.int32(way)
    return launch(getattr(program, f"read_{name}"), arguments, points, dtype)


def every_texel(extent):
    places = np.indices(extent[::-1]).reshape(len(extent), -1)[::-1].T
    return np.pad(places, ((0, 0), (0, 4 - len(extent))))


def random_points(name, normalized, count=45):
    """Odd multiples of 1/128 are exact in any arithmetic, and never on a texel's edge."""
    points = (2 * random.integers(-150, 150, (count, 4)) + 1) / 128 * (1 if normalized else 4)
    points[::2] = abs(points[::2]) / 2.5 // (1 / 64) / 64 + 1 / 128
    if "array" in name:
        points[:, len(TYPES[name][1]) - 1] = random.integers(-3, 9, count) / 2
    return points


def formats(name, access):
    kind = getattr(cl.mem_object_type, TYPES[name][0])
    orders = {getattr(cl.channel_order, order): order for order in ORDERS if order != "DEPTH"}
    types = {getattr(cl.channel_type, channel_type): channel_type for channel_type in STORAGE}
    return [
        (orders[format.channel_order], types[format.channel_data_type])
        for format in cl.get_supported_image_formats(context, access, kind)
        if format.channel_order in orders and format.channel_data_type in types
    ]


def cases(access):
    """Every format in two dimensions, and one of each variant for the other types."""
    few = [("RGBA", "UNORM_INT8"), ("R", "SIGNED_INT16"), ("RGBA", "UNSIGNED_INT32")]
    for name in TYPES:
        for order, channel_type in formats(name, access) if name == "image2d_t" else few:
            yield name, order, channel_type


def check_reads_without_a_sampler():
    for name, order, channel_type in cases(flags.READ_ONLY):
        texels = random_texels(name, order, channel_type)
        image = make_image(name, order, channel_type, texels, flags.READ_ONLY)
        way, points = UNSAMPLED + variant(channel_type), every_texel(TYPES[name][1])
        found = read(name, image, way, points, colour_type(channel_type))
        expected = decode(texels, order, channel_type).reshape(-1, 4)
        tolerance = 0 if variant(channel_type) else 1e-6
        expect(f"read {name} {order} {channel_type}", found, expected, tolerance)


def compare_samples(name, order, channel_type, way, samplers):
    texels = random_texels(name, order, channel_type)
    image = make_image(name, order, channel_type, texels, flags.READ_ONLY)
    colours = decode(texels, order, channel_type)
    border = decode(np.zeros_like(texels[:1]), order, channel_type).reshape(-1, 4)[0]
    for sampler in samplers:
        points = random_points(name, sampler[0])
        points = np.floor(points) if way == BY_INTEGER else points
        dtype = colour_type(channel_type)
        found = read(name, image, way + variant(channel_type), points, dtype, sampler)
        expected = sample(colours, border, "array" in name, sampler, points)
        expect(f"sample {name} {order} {channel_type} {sampler}", found, expected, atol=2e-6)


SAMPLED = [name for name in TYPES if "buffer" not in name]
NEAREST = [sampler for sampler in SAMPLERS if sampler[2] == "NEAREST"]


def check_every_sampler_with_floats():
    for name in SAMPLED:
        compare_samples(name, "RGBA", "FLOAT", BY_FLOAT, SAMPLERS)
    for order, channel_type in ("R", "UNORM_INT8"), ("BGRA", "UNORM_INT8"), ("RGBA", "HALF_FLOAT"):
        compare_samples("image2d_t", order, channel_type, BY_FLOAT, SAMPLERS[:4])


def check_every_sampler_with_integers():
    for name in SAMPLED:
        compare_samples(name, "RGBA", "SIGNED_INT8", BY_FLOAT, NEAREST)
        compare_samples(name, "R", "UNSIGNED_INT32", BY_FLOAT, NEAREST)


def check_integer_coordinates():
    for name, channel_type in itertools.product(SAMPLED, ("FLOAT", "SIGNED_INT16")):
        compare_samples(name, "RGBA", channel_type, BY_INTEGER, NEAREST[:2])


def check_queries():
    for name, (_, extent) in TYPES.items():
        image = make_image(name, "BGRA", "UNORM_INT8", random_texels(name, "BGRA", "UNORM_INT8"))
        sizes, codes = (read(name, image, way, np.zeros((3, 4)), "u4") for way in (SIZES, FORMAT))
        assert_array_equal(sizes[2, : len(extent)], extent)
        assert_array_equal(codes[2, :2], [cl.channel_order.BGRA, cl.channel_type.UNORM_INT8])


def write(name, order, channel_type, way, colours):
    blank = np.zeros_like(random_texels(name, order, channel_type))
    image = make_image(name, order, channel_type, blank, flags.WRITE_ONLY)
    kernel = getattr(program, f"write_{name}")
    kernel(queue, TYPES[name][1], None, image, np.int32(way), upload(colours))
    return fetch(image, blank)


def check_writes():
    for name, order, channel_type in cases(flags.WRITE_ONLY):
        shape, dtype = (*TYPES[name][1][::-1], 4), colour_type(channel_type)
        if dtype.kind == "f":
            colours = random.uniform(-1.3, 1.3, shape).astype(dtype)
            colours.flat[:8] = 0.5, 7e4, -1e-6, 65519, -np.inf, 3e-5, 1 + 2**-11, 1 + 3 * 2**-11
        else:
            colours = random.integers(0, 2**32, shape, "u4").view(dtype)
            colours >>= random.integers(0, 32, shape).astype(dtype)
        found = write(name, order, channel_type, variant(channel_type), colours)
        expected = encode(colours, order, channel_type)
        expect(f"write {name} {order} {channel_type}", found, expected)


def check_halves():
    texels = random_texels("image2d_t", "RGBA", "FLOAT")
    image, points = make_image("image2d_t", "RGBA", "FLOAT", texels), every_texel((7, 5))
    found = launch(program.half_read, (image, make_sampler(*SAMPLERS[0])), points, "f4")
    assert_array_equal(found, texels.astype("f2").reshape(-1, 4))
    assert_array_equal(write("image2d_t", "RGBA", "FLOAT", 3, texels), texels.astype("f2"))


def check_read_write_images():
    flat = random_texels("image2d_t", "RGBA", "FLOAT")
    solid = random_texels("image3d_t", "RGBA", "SIGNED_INT16") // 2
    images = (
        make_image("image2d_t", "RGBA", "FLOAT", flat),
        make_image("image3d_t", "RGBA", "SIGNED_INT16", solid),
    )
    program.update(queue, TYPES["image3d_t"][1], None, *images)
    assert_array_equal(fetch(images[0], flat), 2 * flat[..., [1, 1, 1, 1]])
    assert_array_equal(fetch(images[1], solid), solid[..., ::-1] + 1)


def check_a_barrier_orders_texels():
    texels = random.random((6, 11, 4), np.float32)
    image = make_image("image2d_t", "RGBA", "FLOAT", texels)
    program.mirror(queue, (11, 6), (11, 6), image)
    assert_array_equal(fetch(image, texels), texels[::-1, ::-1])


def check_depth_images():
    texels = random.random((5, 7, 1), np.float32)
    source, target = (make_image("image2d_t", "DEPTH", "FLOAT", t) for t in (texels, 0 * texels))
    program.depth(queue, (7, 5), None, source, target)
    assert_array_equal(fetch(target, texels), texels / 2)


def check_sub_group_blocks():
    texels = random.integers(0, 2**32, (12, 20, 1), "u4")
    source = make_image("image2d_t", "R", "UNSIGNED_INT32", texels)
    for x, y in (1, 2), (-3, -2), (9, 10):
        target = make_image("image2d_t", "R", "UNSIGNED_INT32", 0 * texels)
        found = np.empty((16, 8), "u4"), np.empty((16, 2), "u2")
        corner, buffers = np.int32([4 * x, y]), [upload(array) for array in found]
        program.blocks(queue, (16,), (16,), source, target, corner, corner, *buffers)
        for array, buffer in zip(found, buffers, strict=True):
            cl.enqueue_copy(queue, array, buffer)
        rows, columns = np.ogrid[y : y + 8, x : x + 16]
        block = texels[rows.clip(0, 11), columns.clip(0, 19), 0]
        assert_array_equal(found[0].T, block)
        assert_array_equal(found[1].T, block.view("u2")[:2, :16])
        inside, expected = np.s_[max(y, 0) : y + 4, max(x, 0) : x + 16], 0 * texels
        expected[inside] = texels[inside]
        assert_array_equal(fetch(target, texels), expected)


def check_inline_samplers_and_single_components():
    texels = random_texels("image2d_t", "RGBA", "FLOAT")
    spare, image = (make_image("image2d_t", "RGBA", "FLOAT", t) for t in (-texels, texels))
    given, points = (True, "REPEAT", "LINEAR"), random_points("image2d_t", False)
    arguments = make_sampler(*SAMPLERS[0]), spare, image, make_sampler(*given)
    found = launch(program.inline_samplers, arguments, points, "f4", rows=2).reshape(-1, 8)
    samplers = (False, "CLAMP_TO_EDGE", "LINEAR"), given, (True, "MIRRORED_REPEAT", "NEAREST")
    edge, repeat, mirror, border = (
        sample(texels, np.zeros(4), False, sampler, points).T
        for sampler in (*samplers, SAMPLERS[0])
    )
    shared = np.full(len(points), edge[1, 0])
    expected = [edge[1], repeat[2], edge[3], mirror[0], *border[[0, 2, 3]], shared]
    assert_allclose(found.T, expected, 0, 2e-6)


if is_pocl:
    del check_halves, check_depth_images, check_sub_group_blocks
run_cases(globals())
