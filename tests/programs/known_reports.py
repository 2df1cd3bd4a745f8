"""Launches with reports, for the tests of suppressions and causes. Arguments name the kernels."""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
int at(global const int *p, int i)
{
    return p[i]; // at
}
kernel void peek(global int *a, global int *b)
{
    int i = get_global_id(0);
    b[i & 7] = at(a, i); // peek
}
kernel void poke(global int *a, global int *b)
{
    a[get_global_id(0)] = 7; // poke
}
kernel void clash(global int *a, global int *b)
{
    if (get_global_id(0) == 0)
        a[0] = 1; // clash.write
    if (get_global_id(0) == 9)
        b[0] = a[0]; // clash.read
}
kernel void leave(global int *a, global int *b)
{
    int i = get_local_id(0);
    if (i >= 64)
        return;
    barrier(CLK_GLOBAL_MEM_FENCE); // leave
    int twice = 2 * i; // leave.after
    a[i & 7] = twice & 14;
}
kernel void bump(global int *a, global int *b)
{
    a[get_global_id(0)] += 1; // bump
}
kernel void later(global int *a, global int *b)
{
    int i = get_global_id(0);
    int old = a[i]; // later.read
    a[i] = 3 * old + 1; // later.write
}
kernel void add(global int *a, global int *b)
{
    a[get_global_id(0)] = b[get_global_id(0)] + 1; // add
}
kernel void inlined(global int *a, global int *b)
{
    int i = get_global_id(0);
    int sum = at(a, 8 + 3 * i); // inlined.first
    sum *= at(a, 100 + 5 * i); // inlined.second
    b[i & 7] = sum;
}
kernel void unrolled(global int *a, global int *b)
{
    __attribute__((opencl_unroll_hint(4))) for (int k = 0; k < 4; k++)
        a[8 + 50 * k + get_global_id(0)] = k; // unrolled
}
kernel void both_ends(global int *a, global int *b)
{
    int i = get_global_id(0) & 7;
    int left = at(a, i - 1); // both_ends.left
    int right = at(a, 2 * i + 1); // both_ends.right
    b[i] = left + right;
}
kernel void two_arrays(global int *a, global int *b)
{
    a[get_global_id(0)] = 1; // two_arrays.a
    b[get_global_id(0)] = 2; // two_arrays.b
}
kernel void bump_row(global int (*a)[2], global int *b)
{
    if (get_global_id(0) == 2)
        a[0][get_global_id(0)] += 1; // bump_row
}
kernel void askew(global char *a, global int *b)
{
    global int *word = (global int *)(a + 1 + get_global_id(0) / 16);
    b[0] = word[0]; // askew.read
    word[1] = 0; // askew.write
}
kernel void bad_bin(global int *a, global int *b)
{
    int bin = 7 / (int)get_global_id(0); // bad_bin.division
    b[0] = a[bin]; // bad_bin.read
}
kernel void bad_divisor(global int *a, global int *b)
{
    int divisor = a[get_global_id(0) + 1]; // bad_divisor.read
    b[0] = 7 / divisor; // bad_divisor.division
}
kernel void overwrite(global int *a, global int *b)
{
    a[0] = 1; // overwrite.first
    a[5] = 2; // overwrite.second
}
kernel void sgemm_nocopy_nn_own(global int *a, global int *b)
{
    b[0] = a[get_global_id(0)];
}
"""
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()


def launch(name, count=10):
    """Both buffers have 8 elements."""
    values = np.arange(8, dtype=np.int32)
    a, b = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values) for _ in range(2))
    if name == "overwrite":
        a = cl.Buffer(context, cl.mem_flags.READ_ONLY, values.nbytes)
    getattr(program, name)(queue, (count,), (min(count, 128),), a, b)  # launch
    cl.enqueue_copy(queue, values, a)
    return values.tolist()


if __name__ == "__main__":
    for name, _, count in (word.partition("=") for word in sys.argv[1:]):
        print(name, launch(name, int(count or 10)))
