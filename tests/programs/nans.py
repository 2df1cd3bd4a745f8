"""Launches each kernel of nans.cl, and prints a digest of what it stored. Takes build options."""

import hashlib
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = Path(__file__).with_suffix(".cl").read_text()
program = cl.Program(context, source).build(sys.argv[1:], cache_dir=False)
a = np.arange(64, dtype=np.float32) - 3
b = np.repeat(np.float32([0.5, np.nan]), 64)
for kernel in program.all_kernels():
    out = np.zeros(64 * 16, np.uint8)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x) for x in (out, a, b)]
    kernel(queue, (64,), (32,), *buffers, np.float32(-np.inf))
    cl.enqueue_copy(queue, out, buffers[0])
    print(kernel.function_name, hashlib.sha1(out).hexdigest())
