"""Launches kernels with PyOpenCL and any build options, and prints the name of each that ran.

A `!` follows the name of a Python kernel that left other results than in plain Python.

Usage: replay.py FILE OPTIONS FOLDER; for a Python file, the folder has the KERNEL.spv
that numba-dpex made of each.
"""

import sys
import warnings
from pathlib import Path

import launches
import numpy as np
import plain
import plain_c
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


def has_true_results(queue, launch, flat):
    arrays = [
        a
        for a, given in zip(plain.results(*launch), launch[3], strict=True)
        if isinstance(given, np.ndarray)
    ]
    buffers = [part for part in flat if isinstance(part, cl.Buffer)]
    copies = [np.empty_like(array) for array in arrays]
    for copy, buffer in zip(copies, buffers, strict=True):
        cl.enqueue_copy(queue, copy, buffer)
    return all(np.allclose(a, b, rtol=1e-5, atol=1e-4) for a, b in zip(arrays, copies, strict=True))


def replay_python(queue, source, options, folder):
    for name, launch in launches.load(source).items():
        _, size, group, arguments = launch
        try:
            module = Path(folder, f"{name}.spv").read_bytes()
            program = cl.Program(queue.context, module).build(options)
        except (FileNotFoundError, cl.RuntimeError):
            continue
        flat = [part for value in arguments for part in flatten(queue.context, value)]
        program.all_kernels()[0](queue, size, group or size, *flat).wait()
        yield name + "!" * (not has_true_results(queue, launch, flat))


def replay_c(queue, source, options, _):
    program = cl.Program(queue.context, Path(source).read_text()).build(options)
    for name in plain_c.kernel_names(Path(source)):
        flags = cl.mem_flags.COPY_HOST_PTR
        buffers = [cl.Buffer(queue.context, flags, hostbuf=array) for array in plain_c.ARRAYS]
        getattr(program, name)(queue, (launches.N,), (launches.N,), *buffers).wait()
        yield name


def main(source, options, folder):
    warnings.simplefilter("ignore")
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    replay = replay_c if source.endswith(".cl") else replay_python
    for name in replay(queue, source, options, folder):
        print(name, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
