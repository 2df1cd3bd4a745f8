"""A kernel with images: the first launch is right, the second writes outside, the third races."""

import numpy as np
import pyopencl as cl

SOURCE = """
float4 look(read_only image2d_t image, sampler_t how, int2 at)
{
    return read_imagef(image, how, at);
}

kernel void shift(read_only image2d_t from, write_only image2d_t to, sampler_t sampler, int step)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 colour = look(from, sampler, at);
    write_imagef(to, at + (int2)(step, 0), colour);
}
"""
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
shift = cl.Program(context, SOURCE).build().shift
texels = np.arange(4 * 8 * 4, dtype=np.float32).reshape(4, 8, 4)
source = cl.image_from_array(context, texels, 4)
target = cl.Image(context, cl.mem_flags.READ_WRITE, source.format, shape=(8, 4))
sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
shift(queue, (8, 4), None, source, target, sampler, np.int32(0))
shift(queue, (8, 4), None, source, target, sampler, np.int32(-1))
found = np.empty_like(texels)
cl.enqueue_copy(queue, found, target, origin=(0, 0), region=(8, 4))
print("first column", *found[:, 0, 0], "last column", *found[:, 7, 0])
shift(queue, (7, 4), None, target, target, sampler, np.int32(1))
queue.finish()
