"""Makes images of every type from NumPy arrays, which PyOpenCL's own constructor cannot."""

import ctypes

import numpy as np
import pyopencl as cl

library = ctypes.CDLL("libOpenCL.so.1")
library.clCreateImage.restype = ctypes.c_void_p
flags = cl.mem_flags
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)

# OpenCL C's name: the API's, and the texels along each axis. An array's last axis is its layers.
TYPES = {
    "image1d_t": ("IMAGE1D", (7,)),
    "image1d_buffer_t": ("IMAGE1D_BUFFER", (9,)),
    "image1d_array_t": ("IMAGE1D_ARRAY", (7, 3)),
    "image2d_t": ("IMAGE2D", (7, 5)),
    "image2d_array_t": ("IMAGE2D_ARRAY", (7, 5, 3)),
    "image3d_t": ("IMAGE3D", (7, 5, 4)),
}


class Description(ctypes.Structure):
    sizes = ("width", "height", "depth", "layers", "row_pitch", "slice_pitch")
    _fields_ = [
        ("type", ctypes.c_uint),
        *((name, ctypes.c_size_t) for name in sizes),
        ("mip_levels", ctypes.c_uint),
        ("samples", ctypes.c_uint),
        ("parent", ctypes.c_void_p),
    ]


def order_code(order):
    return 0x10BD if order == "DEPTH" else getattr(cl.channel_order, order)


def try_image(kind, order, channel_type, access=0, host=None, parent=None, **sizes):
    """Returns the image or None, and the name of the status."""
    description = Description(getattr(cl.mem_object_type, kind), **sizes)
    description.parent = parent.int_ptr if parent else None
    codes = order_code(order), getattr(cl.channel_type, channel_type)
    status = ctypes.c_int()
    handle = library.clCreateImage(
        ctypes.c_void_p(context.int_ptr),
        ctypes.c_uint64(access),
        (ctypes.c_uint * 2)(*codes),
        ctypes.byref(description),
        ctypes.c_void_p(None if host is None else host.ctypes.data),
        ctypes.byref(status),
    )
    image = cl.MemoryObject.from_int_ptr(handle, retain=False) if handle else None
    return image, cl.status_code.to_string(status.value)


def make_image(name, order, channel_type, texels, access=flags.READ_WRITE):
    """`texels` has the last axis first, and the channels last."""
    kind, extent = TYPES[name][0], texels.shape[-2::-1]
    axes = ["width", "height", "depth"][: len(extent)]
    if "array" in name:
        axes[-1] = "layers"
    if "buffer" in name:
        source = {"parent": cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=texels)}
    else:
        source, access = {"host": texels}, access | flags.COPY_HOST_PTR
    sizes = dict(zip(axes, extent, strict=True))
    image, status = try_image(kind, order, channel_type, access, **source, **sizes)
    assert image, status
    return image


def fetch(image, like):
    texels = np.empty_like(like)
    region = like.shape[-2::-1]
    cl._cl._enqueue_read_image(queue, image, (0,), region, texels)
    return texels
