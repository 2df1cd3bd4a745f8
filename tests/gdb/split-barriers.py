"""Runs the named kernels of split-barriers.cl, and prints each one's results."""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = Path(__file__).with_suffix(".cl").read_text()
program = cl.Program(context, source).build("-cl-std=CL2.0", cache_dir=False)
for name in sys.argv[1:]:
    out = np.zeros(64, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
    cl.Kernel(program, name)(queue, (64,), (64,), buffer)
    cl.enqueue_copy(queue, out, buffer)
    print(name, out.tolist())
