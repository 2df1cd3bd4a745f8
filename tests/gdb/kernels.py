"""Launches the kernel of kernels.cl that is named on the command line, and prints its result."""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

# The global size, the local size and the input of each kernel. All have the arguments (in, out).
LAUNCHES = {
    "types": ((4,), None, np.arange(16, dtype=np.float32)),
    "fractions": ((40,), (20,), np.arange(40, dtype=np.float32) / 4),
    "grid": ((6, 4), (3, 2), np.arange(24, dtype=np.int32)),
    "prefix_sums": ((64,), (32,), np.ones(64, dtype=np.int32)),
    "factorials": ((8,), None, np.arange(8, dtype=np.int32)),
    "many": ((1 << 20,), (64,), np.arange(1 << 20, dtype=np.int32)),
    "endless": ((4,), None, np.zeros(4, dtype=np.int32)),
}

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, Path(__file__).with_suffix(".cl").read_text()).build()
for name in sys.argv[1:]:
    global_size, local_size, given = LAUNCHES[name]
    out = np.zeros_like(given)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in (given, out)]
    getattr(program, name)(queue, global_size, local_size, *buffers)
    cl.enqueue_copy(queue, out, buffers[1])
    print("out =", *(f"{value:.9g}" for value in out[-64:]))
