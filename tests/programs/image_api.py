"""The OpenCL API for images and samplers. NumPy and the standard give the expected values."""

import ctypes
from contextlib import contextmanager

import numpy as np
import pyopencl as cl
from cases import run_cases
from image_objects import TYPES, context, fetch, flags, library, make_image, queue, try_image
from numpy.testing import assert_array_equal

RGBA = "RGBA", "UNSIGNED_INT8"
FORMAT = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)
program = cl.Program(
    context,
    """
kernel void swap(read_only image2d_t from, write_only image2d_t to, sampler_t sampler)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imageui(to, at, read_imageui(from, sampler, at).wzyx);
}
""",
).build("-cl-kernel-arg-info")
sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)


@contextmanager
def fails_with(code):
    try:
        yield
    except cl.Error as error:
        assert error.code == getattr(cl.status_code, code), error
    else:
        raise AssertionError(f"no {code}")


def numbered(*extent):
    return (np.arange(np.prod(extent) * 4) % 251).astype(np.uint8).reshape(*extent[::-1], 4)


def swap(source, target):
    program.swap(queue, (7, 5), None, source, target, sampler)


def check_formats_that_the_standard_requires():
    types = ["UNORM_INT8", "UNORM_INT16", "HALF_FLOAT", "FLOAT"]
    types += [f"{sign}SIGNED_INT{bits}" for sign in ("", "UN") for bits in (8, 16, 32)]
    wanted = [(order, name) for order in ("R", "RG", "RGBA") for name in types]
    for kind, _ in TYPES.values():
        for access in flags.READ_ONLY, flags.WRITE_ONLY, flags.READ_WRITE:
            listed = cl.get_supported_image_formats(
                context, access, getattr(cl.mem_object_type, kind)
            )
            codes = {(format.channel_order, format.channel_data_type) for format in listed}
            for order, name in [*wanted, ("BGRA", "UNORM_INT8")]:
                assert (getattr(cl.channel_order, order), getattr(cl.channel_type, name)) in codes


def check_information():
    expected = {
        "image1d_t": (7, 0, 0, 0, 28, 0),
        "image1d_buffer_t": (9, 0, 0, 0, 36, 0),
        "image1d_array_t": (7, 0, 0, 3, 28, 28),
        "image2d_t": (7, 5, 0, 0, 28, 0),
        "image2d_array_t": (7, 5, 0, 3, 28, 140),
        "image3d_t": (7, 5, 4, 0, 28, 140),
    }
    for name, (kind, extent) in TYPES.items():
        image = make_image(name, *RGBA, numbered(*extent))
        found = image.width, image.height, image.depth, image.array_size
        assert (*found, image.row_pitch, image.slice_pitch) == expected[name], name
        assert (image.type, image.element_size) == (getattr(cl.mem_object_type, kind), 4)
        assert (image.format, image.size) == (FORMAT, 4 * np.prod(extent))
    assert (sampler.normalized_coords, sampler.context) == (False, context)
    assert sampler.addressing_mode == cl.addressing_mode.CLAMP
    assert sampler.filter_mode == cl.filter_mode.NEAREST
    access = [program.swap.get_arg_info(i, cl.kernel_arg_info.ACCESS_QUALIFIER) for i in range(3)]
    names = "READ_ONLY", "WRITE_ONLY", "NONE"
    assert access == [getattr(cl.kernel_arg_access_qualifier, name) for name in names]


def check_sampler_properties():
    filter_mode = cl.sampler_info.FILTER_MODE
    made = cl.Sampler(context, [filter_mode, cl.filter_mode.LINEAR])
    assert (made.normalized_coords, made.filter_mode) == (True, cl.filter_mode.LINEAR)
    assert made.addressing_mode == cl.addressing_mode.CLAMP
    with fails_with("INVALID_VALUE"):
        cl.Sampler(context, 2 * [filter_mode, cl.filter_mode.LINEAR])
    with fails_with("INVALID_VALUE"):
        cl.Sampler(context, False, cl.filter_mode.LINEAR, cl.filter_mode.LINEAR)


def check_boxes_and_pitches():
    texels = numbered(7, 5, 4)
    padded = np.zeros((4, 6, 9, 4), np.uint8)
    padded[:, :5, :7] = texels
    access, pitches = flags.COPY_HOST_PTR, padded.strides[1::-1]
    image = cl.Image(context, access, FORMAT, (7, 5, 4), pitches, padded)
    assert_array_equal(fetch(image, texels), texels)
    box = {"origin": (1, 2, 1), "region": (3, 2, 2), "pitches": pitches}
    padded[:] = 0
    cl.enqueue_copy(queue, padded, image, **box)
    assert_array_equal(padded[:2, :2, :3], texels[1:3, 2:4, 1:4])
    assert padded.sum() == texels[1:3, 2:4, 1:4].sum()
    cl.enqueue_copy(queue, image, ~padded, **box)
    texels[1:3, 2:4, 1:4] ^= 255
    assert_array_equal(fetch(image, texels), texels)


def check_the_layers_of_a_1d_array_are_slices():
    padded = numbered(9, 3)
    sizes = {"width": 7, "layers": 3, "row_pitch": 28, "slice_pitch": 36}
    image, _ = try_image("IMAGE1D_ARRAY", *RGBA, flags.COPY_HOST_PTR, padded, **sizes)
    found = np.zeros((2, 10, 4), np.uint8)
    cl._cl._enqueue_read_image(queue, image, (0, 1), (7, 2), found, 28, 40)
    assert_array_equal(found[:, :7], padded[1:, :7])


def check_copies():
    flat, solid = numbered(7, 5), ~numbered(7, 5, 4)
    small, large = make_image("image2d_t", *RGBA, flat), make_image("image3d_t", *RGBA, solid)
    cl.enqueue_copy(queue, large, small, src_origin=(1, 1), dest_origin=(2, 0, 3), region=(4, 3))
    solid[3, :3, 2:6] = flat[1:4, 1:5]
    assert_array_equal(fetch(large, solid), solid)
    buffer, packed = cl.Buffer(context, 0, 104), np.empty(104, np.uint8)
    cl.enqueue_copy(queue, buffer, large, offset=8, origin=(2, 1, 2), region=(4, 3, 2))
    cl.enqueue_copy(queue, packed, buffer)
    assert_array_equal(packed[8:], solid[2:, 1:4, 2:6].ravel())
    cl.enqueue_copy(queue, small, buffer, offset=8, origin=(3, 2), region=(4, 3))
    flat[2:, 3:] = solid[2, 1:4, 2:6]
    assert_array_equal(fetch(small, flat), flat)


def check_fills():
    for order, channel_type, colour, expected in [
        (*RGBA, np.uint32([1, 2, 300, 4]), np.uint8([1, 2, 255, 4])),
        ("BGRA", "UNORM_INT8", np.float32([1.5, 0.5, 0.2, -1]), np.uint8([51, 128, 255, 0])),
        ("R", "HALF_FLOAT", np.float32([0.1, 0, 0, 0]), np.float16([0.1])),
    ]:
        texels = np.zeros((4, 5, 7, len(expected)), expected.dtype)
        image = make_image("image3d_t", order, channel_type, texels)
        cl.enqueue_fill_image(queue, image, colour, (1, 2, 1), (3, 2, 2))
        texels[1:3, 2:4, 1:4] = expected
        assert_array_equal(fetch(image, texels), texels)


def check_mapping():
    for access in flags.USE_HOST_PTR, flags.COPY_HOST_PTR:
        host, texels = np.zeros((5, 9, 4), np.uint8), numbered(7, 5)
        target = cl.Image(context, access, FORMAT, (7, 5), (36,), host)
        swap(make_image("image2d_t", *RGBA, texels), target)
        both = cl.map_flags.READ | cl.map_flags.WRITE
        view, _, row_pitch, _ = cl.enqueue_map_image(
            queue, target, both, (2, 1), (3, 2), (2, 3, 4), np.uint8, strides=(36, 4, 1)
        )
        expected = texels[..., ::-1].copy()
        assert (row_pitch, target.map_count) == (36, 1)
        assert_array_equal(view, expected[1:3, 2:5])
        assert (view.ctypes.data == host[1, 2].ctypes.data) == (access == flags.USE_HOST_PTR)
        view[:] = expected[1:3, 2:5] = 9
        view.base.release(queue)
        assert_array_equal(fetch(target, expected), expected)


def check_images_share_the_bytes_of_a_buffer():
    padded = numbered(8, 5)
    buffers = [cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=padded) for _ in range(2)]
    sizes = {"width": 7, "height": 5, "row_pitch": 32}
    source, target = (try_image("IMAGE2D", *RGBA, parent=b, **sizes)[0] for b in buffers)
    assert target.associated_memobject == buffers[1]
    buffers[0].release()
    swap(source, target)
    found = np.empty_like(padded)
    cl.enqueue_copy(queue, found, buffers[1])
    padded[:, :7] = padded[:, :7, ::-1].copy()
    assert_array_equal(found, padded)


def check_a_waiting_launch_keeps_its_images():
    texels, gate = numbered(7, 5), cl.UserEvent(context)
    source, target = (make_image("image2d_t", *RGBA, t) for t in (texels, 0 * texels))
    original = program.swap
    original.set_args(source, target, sampler)
    cl.enqueue_nd_range_kernel(queue, original.clone(), (7, 5), None, wait_for=[gate])
    source.release()
    gate.set_status(cl.command_execution_status.COMPLETE)
    assert_array_equal(fetch(target, texels), texels[..., ::-1])


def check_errors_of_creation():
    host, buffer = numbered(7, 5), cl.Buffer(context, flags.READ_ONLY, 100)
    copied = {"access": flags.COPY_HOST_PTR, "host": host}
    for code, changes in [
        ("SUCCESS", {}),
        ("INVALID_IMAGE_SIZE", {"width": context.devices[0].image2d_max_width + 1}),
        ("INVALID_IMAGE_DESCRIPTOR", {"height": 0}),
        ("INVALID_IMAGE_DESCRIPTOR", {"row_pitch": 28}),
        ("INVALID_IMAGE_DESCRIPTOR", {"row_pitch": 24, **copied}),
        ("INVALID_IMAGE_DESCRIPTOR", {"row_pitch": 30, **copied}),
        ("INVALID_IMAGE_DESCRIPTOR", {"kind": "BUFFER"}),
        ("INVALID_IMAGE_DESCRIPTOR", {"kind": "IMAGE1D_BUFFER"}),
        ("INVALID_IMAGE_DESCRIPTOR", {"kind": "IMAGE1D_BUFFER", "width": 26, "parent": buffer}),
        ("INVALID_IMAGE_FORMAT_DESCRIPTOR", {"parent": buffer}),
        ("INVALID_IMAGE_FORMAT_DESCRIPTOR", {"order": "RGB"}),
        ("IMAGE_FORMAT_NOT_SUPPORTED", {"order": "RA"}),
        ("IMAGE_FORMAT_NOT_SUPPORTED", {"order": "LUMINANCE", "channel_type": "FLOAT"}),
        ("INVALID_HOST_PTR", {"host": host}),
        ("INVALID_HOST_PTR", {"access": flags.USE_HOST_PTR}),
        ("INVALID_VALUE", {"access": flags.READ_ONLY | flags.WRITE_ONLY}),
        ("INVALID_VALUE", {"access": flags.WRITE_ONLY, "height": 1, "parent": buffer}),
        (
            "MEM_OBJECT_ALLOCATION_FAILURE",
            {"kind": "IMAGE3D", "width": 16384, "height": 16384, "depth": 2048},
        ),
    ]:
        usual = {"kind": "IMAGE2D", "order": RGBA[0], "channel_type": RGBA[1]}
        assert try_image(**{**usual, "width": 7, "height": 5, **changes})[1] == code, changes


def check_errors_of_commands():
    texels = numbered(7, 5)
    image, buffer = make_image("image2d_t", *RGBA, texels), cl.Buffer(context, 0, 100)
    corners = {"src_origin": (0, 0), "dest_origin": (1, 1)}
    for origin, region in ((1, 0), (7, 1)), ((0, 0, 1), (1, 1)), ((0, 0), (0, 1)):
        with fails_with("INVALID_VALUE"):
            cl.enqueue_copy(queue, texels, image, origin=origin, region=region)
    with fails_with("INVALID_VALUE"):
        cl.enqueue_copy(queue, buffer, image, offset=0, origin=(0, 0), region=(7, 5))
    with fails_with("MEM_COPY_OVERLAP"):
        cl.enqueue_copy(queue, image, image, **corners, region=(2, 2))
    cl.enqueue_copy(queue, image, image, **corners, region=(1, 3))
    with fails_with("IMAGE_FORMAT_MISMATCH"):
        other = make_image("image2d_t", "RGBA", "UNORM_INT8", texels)
        cl.enqueue_copy(queue, image, other, **corners, region=(2, 2))
    with fails_with("INVALID_OPERATION"):
        fetch(make_image("image2d_t", *RGBA, texels, flags.HOST_WRITE_ONLY), texels)
    with fails_with("INVALID_MEM_OBJECT"):
        cl._cl._enqueue_read_buffer(queue, image, texels)
    status = library.clGetImageInfo(ctypes.c_void_p(buffer.int_ptr), 0, 0, None, None)
    assert status == cl.status_code.INVALID_MEM_OBJECT


def check_errors_of_arguments():
    texels, kernel = numbered(7, 5), program.swap
    for code, index, value in [
        ("INVALID_ARG_VALUE", 0, make_image("image2d_t", *RGBA, texels, flags.WRITE_ONLY)),
        ("INVALID_ARG_VALUE", 1, make_image("image2d_t", *RGBA, texels, flags.READ_ONLY)),
        ("INVALID_ARG_VALUE", 0, cl.Buffer(context, 0, 100)),
        ("INVALID_MEM_OBJECT", 0, sampler),
        ("INVALID_SAMPLER", 2, make_image("image2d_t", *RGBA, texels)),
        ("INVALID_ARG_SIZE", 2, np.int32(0)),
    ]:
        with fails_with(code):
            kernel.set_arg(index, value)


run_cases(globals())
