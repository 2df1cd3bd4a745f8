"""Host code around a kernel in a string, for an editor's session. The argument names a case."""

import os
import subprocess
import sys
import threading

import numpy as np
import pyopencl as cl

SOURCE = """
__kernel void scale(__global int *data, int factor)
{
    int i = get_global_id(0);
    data[i] *= factor;
}
"""
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
kernel = cl.Program(context, SOURCE).build().scale


def scale(values, factor, size=None):
    data = np.array(values, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
    # A comment stands for the launch.
    kernel(queue, (size or len(data),), None, buffer, np.int32(factor))
    cl.enqueue_copy(queue, data, buffer)
    return data.tolist()


def rounds():
    values = [1, 2, 3]
    for factor in range(2, 6):
        values = scale(values, factor)
    print(values, "debugpy" in sys.modules)


def fault():
    scale([1], 2, size=64)


def threads():
    worker = threading.Thread(target=lambda: 1 // scale([0], 7)[0], name="worker")
    worker.start()
    worker.join()


def spin():
    going = print("spinning") is None
    while going:
        pass


def children():
    if os.fork() == 0:
        os._exit(square(3))
    print(os.waitstatus_to_exitcode(os.wait()[1]), subprocess.call([sys.executable, "-c", "1"]))
    breakpoint()
    print(square(4))


def square(n):
    return n * n


def blocked():
    with open(sys.argv[2]) as pipe:
        word = print("reading") or pipe.read()
    print(word)


globals()[sys.argv[1]]()
