"""The nested sum in OpenCL C. Breakpoints use the line numbers of this file."""

import numpy as np
import pyopencl as cl

SOURCE = """
float kernel_sum(float left, float right)
{
    float total = left + right;
    return total;
}

kernel void data_parallel_sum(global const float *a, global const float *b, global float *c)
{
    int i = get_global_id(0);
    c[i] = kernel_sum(a[i], b[i]);
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
a = np.arange(10, dtype=np.float32)
b = np.ones_like(a)
c = np.empty_like(a)
buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in (a, b, c)]
cl.Program(context, SOURCE).build().data_parallel_sum(queue, a.shape, None, *buffers)
cl.enqueue_copy(queue, c, buffers[2])

np.testing.assert_array_equal(c, a + b)
print("c =", c)
