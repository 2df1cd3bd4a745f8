"""A loop whose sum is moved between registers, and atomic operations of one instruction."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void tickets(global int *out, global int *count, int first)
{
    int i = get_global_id(0), sum = first;
    for (int k = 0; k < i % 5; k++)
        sum = sum * sum % 1000 + k;
    int ticket = atomic_inc(count + i % 2);
    out[i] = sum + ticket;
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
zeros = np.zeros(16, np.int32)
buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=zeros) for _ in range(2)]
cl.Program(context, SOURCE).build("-g").tickets(queue, (16,), (16,), *buffers, np.int32(12))
queue.finish()
