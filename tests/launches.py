"""PyOpenCL launches that go wrong, for programs that the tests run."""

import os

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void fill(global int *a)
{
    a[get_global_id(0)] = 7; // overrun
}
kernel void race(global int *a)
{
    a[0] = get_global_id(0);
}
kernel void spin(volatile global int *a)
{
    int i = get_global_id(0);
    if (i >= 69 && i < 72)
        while (!a[0]); // spinning
    barrier(CLK_GLOBAL_MEM_FENCE); // waiting
    a[1] = 1;
}
"""
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()


def launch(kernel, count, group=None):
    values = np.zeros(4, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    kernel(queue, (count,), group, buffer)
    cl.enqueue_copy(queue, values, buffer)
    return values.tolist()


def fine():
    return launch(program.fill, 4)


def overrun():
    return launch(program.fill, 5)


def race():
    return launch(program.race, 64)


def spin():
    """Of three work-groups, the second never ends."""
    launch(program.spin, 64, (64,))
    os.write(1, b"spinning in %d\n" % os.getpid())
    return launch(program.spin, 192, (64,))
