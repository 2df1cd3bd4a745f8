"""Kernels after public bug reports, whose authors printed what their GPUs computed."""

import numpy as np
import pyopencl as cl

SOURCE = """
#define DOUBLING(name, type, bits)                                  \\
    kernel void name(global type *words) {                          \\
        type top = words[0], centre = words[1], bottom = words[2];  \\
        words[3] = top << 1 | centre >> (bits - 1);                 \\
        words[4] = centre << 1 | bottom >> (bits - 1);              \\
        words[5] = bottom << 1;                                     \\
    }
DOUBLING(doubling, uint2, 32)

// The second barrier is written twice, as the reporter's optimiser had left it.
kernel void split(global int *words) {
    volatile local int pair[2];
    size_t me = get_local_id(0);
    pair[me] = words[me];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me > 0) {
        barrier(CLK_LOCAL_MEM_FENCE);
        pair[me] = 0;
    } else {
        printf("split %d", pair[0]);
        printf(" %d\\n", pair[1]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()

words = np.repeat(np.uint32([1, 2, 3, 0, 0, 0]), 2)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=words)
program.doubling(queue, (1,), None, buffer)
cl.enqueue_copy(queue, words, buffer)
print("doubling", words[6::2].tolist(), words[7::2].tolist(), flush=True)

tens = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.int32([10, 10]))
program.split(queue, (2,), (2,), tens).wait()
