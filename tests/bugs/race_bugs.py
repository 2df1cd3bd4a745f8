"""Seeded bugs in OpenCL C that only --check-races finds. Usage: race_bugs.py [NAME...]

The marks are as in opencl_bugs.py, and race_verdicts.py has the rest. `in` counts from 0, and
nothing has written `fresh`.
"""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
#define KERNEL(name) kernel void name(global int *in, global int *out, global int *fresh)
#define ONE_THREAD __attribute__((reqd_work_group_size(8, 1, 1)))
#define I get_global_id(0)
#define L get_local_id(0)

ONE_THREAD KERNEL(small_group)
{
    local int tile[8];
    tile[L] = in[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    int mirrored = tile[7 - L]; // @ small_group.other
    tile[L] = mirrored + 1; // @ small_group
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = tile[L ^ 1];
}

KERNEL(no_fence)
{
    local int total;
    if (L == 0)
        total = 0; // @ no_fence.other
    barrier(0);
    atomic_add(&total, in[I]); // @ no_fence
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = total;
}

KERNEL(global_fence_only)
{
    local int tile[64];
    tile[L] = in[I]; // @ global_fence_only
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[I] = tile[63 - L]; // @ global_fence_only.other
}

KERNEL(local_fence_only)
{
    in[I] += 1; // @ local_fence_only
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = in[I ^ 63]; // @ local_fence_only.other
}

KERNEL(two_tiles)
{
    local int first[64], second[64];
    first[L] = in[I]; // @ two_tiles
    second[L] = in[I] * 2;
    int sum = first[63 - L]; // @ two_tiles.other
    sum += second[63 - L];
    out[I] = sum;
}

KERNEL(fresh_total)
{
    fresh[I] += in[I]; // @ fresh_total
}

KERNEL(fresh_counter)
{
    atomic_inc(&fresh[L / 32]); // @ fresh_counter
}

KERNEL(fresh_index)
{
    int j = fresh[I]; // @ fresh_index
    out[I] = in[j & 127];
}

KERNEL(fresh_last)
{
    if (I < 127)
        fresh[I] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (fresh[I ^ 1] > 0) // @ fresh_last
        out[I] = 5;
}

KERNEL(fresh_through_tile)
{
    local int tile[64];
    tile[L] = fresh[I]; // @ fresh_through_tile
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = 3 * tile[63 - L];
}

KERNEL(private_element)
{
    int pair[4];
    pair[in[I] & 1] = 1;
    out[I] = pair[in[I] < 40 ? in[I] & 1 : 3]; // @ private_element
}

KERNEL(private_sums)
{
    float sums[70];
    for (int k = 1; k < 70; k++)
        sums[k] = 0;
    sums[in[I] % 70] += 2; // @ private_sums
    out[I] = sums[in[I] % 70];
}

// With that warning, none of these kernels would be optimised.
#pragma clang diagnostic ignored "-Wsometimes-uninitialized"

KERNEL(unset_on_one_path)
{
    int best;
    if (in[I] < 100)
        best = in[I];
    int doubled = 2 * best;
    out[I] = doubled; // @ unset_on_one_path
}

KERNEL(unset_in_tile)
{
    local int tile[64];
    int value;
    if (I < 100)
        value = in[I];
    tile[L] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = 3 * tile[L ^ 1]; // @ unset_in_tile
}

KERNEL(unset_in_reduction)
{
    int value;
    if (I < 100)
        value = in[I];
    out[I] = sub_group_reduce_add(value); // @ unset_in_reduction
}
"""

SIZE = 128


def run(queue, kernel):
    numbers = np.arange(SIZE, dtype=np.int32)
    flags = cl.mem_flags.COPY_HOST_PTR
    source, out = (cl.Buffer(queue.context, flags, hostbuf=numbers) for _ in range(2))
    fresh = cl.Buffer(queue.context, 0, numbers.nbytes)
    group_size = 8 if kernel.function_name == "small_group" else 64
    kernel(queue, (SIZE,), (group_size,), source, out, fresh).wait()


context = cl.create_some_context(interactive=False)
program = cl.Program(context, SOURCE).build()
# Oclgrind cannot load some, so only those that are wanted are made.
for name in program.kernel_names.split(";"):
    if name in sys.argv[1:] or not sys.argv[1:]:
        run(cl.CommandQueue(context), cl.Kernel(program, name))
