"""Seeded random patterns of accesses and barriers, of which some race. Prints what each leaves."""

import zlib

import numpy as np
import pyopencl as cl

SOURCE = """
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define ACCESS(space, memory)                                                  \\
    switch (kind % 5) {                                                        \\
    case 0: sum += memory[at]; break;                                          \\
    case 1: memory[at] = sum + i + 1000 * step; break;                         \\
    case 2: memory[at] += i + 1; break;                                        \\
    case 3: atomic_add(&memory[at], i); break;                                 \\
    case 4: ((space char *)memory)[4 * at + 1] = i + step; break;              \\
    }

kernel void pattern(global int *data, global int *out, constant int *plan, global const int *places)
{
    local int tile[64];
    int i = get_global_id(0), sum = 0;
    tile[i % 64] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < plan[0]; step++) {
        int kind = plan[1 + 2 * step], after = plan[2 + 2 * step], at = places[256 * step + i];
        if (at >= 0 && kind < 5) {
            ACCESS(global, data)
        } else if (at >= 0) {
            at %= 64;
            ACCESS(local, tile)
        }
        if (after == 1)
            barrier(CLK_LOCAL_MEM_FENCE);
        if (after == 2)
            barrier(CLK_GLOBAL_MEM_FENCE);
        if (after == 3)
            sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
    out[i] = sum;
}
"""
STEPS, SIZE = 3, 256


def random_places(random):
    """Each work item's own, a neighbour's, another sub-group's or another work-group's."""
    places = np.arange(SIZE, dtype=np.int32) ^ random.choice([0, 0, 0, 0, 1, 32, 64])
    if random.random() < 0.2:
        places[random.random(SIZE) < 0.5] = -1
    if random.random() < 0.2:
        places[random.integers(SIZE)] ^= random.choice([2, 32, 128])
    return places


context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
kernel = cl.Program(context, SOURCE).build("-cl-std=CL2.0").pattern
random = np.random.default_rng(0)
for _ in range(300):
    kinds = random.integers(5, size=STEPS) + 5 * random.integers(2)
    plan = np.array([STEPS, *np.dstack([kinds, random.integers(4, size=STEPS)]).ravel()], np.int32)
    data, places = np.arange(SIZE, dtype=np.int32), [random_places(random) for _ in range(STEPS)]
    arrays = data, data.copy(), plan, np.array(places, np.int32)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in arrays]
    kernel(queue, (SIZE,), (64,), *buffers)
    for array, buffer in zip(arrays[:2], buffers[:2], strict=True):
        cl.enqueue_copy(queue, array, buffer)
        print(zlib.crc32(array))
