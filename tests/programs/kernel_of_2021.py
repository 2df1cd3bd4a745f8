"""Runs a binary of the sum kernel that numba-dppy made in 2021. Usage: kernel_of_2021.py ZEBIN"""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
a, b = np.random.default_rng(2021).random((2, 60), np.float32)
c = np.zeros_like(a)
buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in (a, b, c)]
program = cl.Program(context, context.devices, [Path(sys.argv[1]).read_bytes()]).build()
program.data_parallel_sum(queue, a.shape, (20,), *buffers)
cl.enqueue_copy(queue, c, buffers[2])
np.testing.assert_array_equal(c, a + b)
print("c = a + b")
