"""Functions of OpenCL C with results of several kinds, for results.test."""

import numpy as np
import pyopencl as cl

SOURCE = """
struct pair { int whole; float part; };

int plus_40(int i)
{
    return i + 40;
}

float2 either(int i)
{
    if (i & 1)
        return (float2)(i, 0.5f);
    return (float2)(-1, i);
}

struct pair split(float x)
{
    struct pair p = {x, x - (int)x};
    return p;
}

kernel void results(global float *out)
{
    int i = get_global_id(0);
    float sum = plus_40(i);
    sum += either(i).y;
    sum += split(i + 0.25f).part;
    out[i] = sum + plus_40(plus_40(0));
}
"""

context = cl.create_some_context(interactive=False)
queue, out = cl.CommandQueue(context), np.zeros(4, np.float32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
cl.Program(context, SOURCE).build().results(queue, out.shape, None, buffer)
cl.enqueue_copy(queue, out, buffer)
print("out =", *out)
