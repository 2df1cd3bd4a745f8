"""Launches the SPIR-V that numba-dpex made of the kernels, with PyOpenCL and any build options.

Usage: replay.py FOLDER OPTIONS KERNEL...; the folder has a KERNEL.spv for each.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import plain
import pyopencl as cl


def flatten(context, value):
    """The arguments that numba-dpex passes for one of Python's."""
    if isinstance(value, plain.LocalAccessor):
        value, data = value.array, cl.LocalMemory(value.array.nbytes)
    elif isinstance(value, np.ndarray):
        data = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=value)
    else:
        return [np.int64(value) if isinstance(value, int) else value]
    counts = [np.int64(n) for n in (value.size, value.itemsize, *value.shape, *value.strides)]
    return [*counts[:2], data, *counts[2:]]


def main(folder, options, *names):
    warnings.simplefilter("ignore")
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    for name in names:
        _, size, group, arguments = plain.kernels.LAUNCHES[name]
        program = cl.Program(context, Path(folder, f"{name}.spv").read_bytes()).build(options)
        flat = [part for value in arguments for part in flatten(context, value)]
        program.all_kernels()[0](queue, size, group or size, *flat).wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
