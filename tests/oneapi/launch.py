"""Builds each kernel of kernels.cl that is named on the command line as a module of its own, and
launches it on 0 to 63, in groups of 32. Words that begin with "-" go to the compiler."""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = Path(__file__).with_name("kernels.cl").read_text()
options = [word for word in sys.argv[1:] if word.startswith("-")] or ["-DOFFSET=100"]
for name in [word for word in sys.argv[1:] if word not in options]:
    program = cl.Program(context, source).build([f"-D{name.upper()}", *options])
    out = np.arange(64, dtype=np.int32)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out) for _ in range(2)]
    getattr(program, name)(queue, out.shape, (32,), *buffers)
    cl.enqueue_copy(queue, out, buffers[1])
    print(name, "=", *out[:8], flush=True)
