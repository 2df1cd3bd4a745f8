"""A work-group that fills the trace more than once, and a launch with too many groups to trace."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void lingers(global float *x)
{
    int i = get_global_id(0);
    float sum = 0;
    float root = sqrt(39.0f - i + x[i] * (i > 40));
    for (int k = 0; k < 3000; k++)
        sum = sum * 0.5f + x[k & 63];
    x[64 + i] = sum + root;
}

kernel void doubles(global float *x)
{
    size_t i = get_global_id(0);
    float read = x[i];
    x[i] = read * 2;
}

kernel void has_no_type(global char *bytes)
{
    global float *x = (global float *)bytes + get_global_id(0);
    float read = *x;
    x[128] = read < -1 ? sqrt(read) : read;
}
"""
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build(cache_dir=False)


def launch(kernel, x, size):
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
    kernel(queue, (size,), (64,), buffer)
    cl.enqueue_copy(queue, x, buffer)
    return x


launch(program.lingers, np.full(128, 100, np.float32), 64)
# Each group hands on an infinity, and only the last makes one.
x = np.ones(1_000_000, np.float32)
x[::50], x[-1] = np.inf, 3e38
assert np.isinf(launch(program.doubles, x, x.size)).sum() == 20_001
# Now none makes one.
launch(program.doubles, x, x.size)
# The first group copies the very NaN that the second makes.
x = np.ones(256, np.float32)
x[3], x[100] = -np.nan, -2
launch(program.has_no_type, x, 128)
