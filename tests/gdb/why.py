"""Launches the kernels of why.cl, with a[i] = i and gain = 2."""

from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, Path(__file__).with_suffix(".cl").read_text()).build()
arrays = np.arange(100, dtype=np.float32), np.zeros(96, np.float32), np.zeros(2, np.int32)
buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in arrays]
program.long_loop(queue, (1,), (1,), *buffers, np.float32(2))
program.chain(queue, (96,), (32,), *buffers, np.float32(2))
