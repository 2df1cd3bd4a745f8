"""Kernels whose optimised and unoptimised builds may differ. Usage: two_builds.py NAME..."""

import sys

import numpy as np
import pyopencl as cl

# Each takes 256 words or floats in 4 work-groups, and 4 KiB of zeros.
SOURCE = """
kernel void cancelling(global const float *in, global float *out) {
    int i = get_global_id(0);
    float square = in[i] * in[i];
    float rounded = in[256 + i];
    out[i] = square - rounded;
}

kernel void escaping(global const float *in, global int *out) {
    int i = get_global_id(0), steps = 0;
    for (float x = in[i]; x < 0.974f && steps < 200; steps++) {
        float grown = 3.9f * x;
        float crowded = grown * x;
        x = grown - crowded;
    }
    out[i] = steps;
}

kernel void compensating(global const float *in, global float *out) {
    int i = get_global_id(0);
    float sum = 100 + in[255 - i], grown = sum + in[i];
    out[i] = grown - sum - in[i];
}

kernel void printing(global const uint2 *in, global uint2 *out) {
    int i = get_global_id(0);
    printf("%c", ' ');
    uint2 high = in[i], low = in[(i + 1) % 256];
    uint2 joined = high << 1 | low >> 31; // after a printf
    out[i] = joined + (uint2)(i, 3);
}

kernel void second_byte(global const float *in, global int *out) {
    int i = get_global_id(0), sign;
    if (in[i] > 0.5f)
        sign = 7;
    ((global uchar *)out)[4 * i + 1] = sign; // one byte of four
}

kernel void aliasing(global const float *in, global float *restrict a, global float *restrict b) {
    int i = get_global_id(0);
    b[i] = a[i] + 1;
    b[i] = a[i] * 2;
}

kernel void floats_in_bytes(global const float *in, global char *out) {
    int i = get_global_id(0);
    float product = in[i] * 1.7f;
    ((global float *)out)[i] = product + in[255 - i];
}

kernel void compacting(global const float *in, global int *out) {
    int i = get_global_id(0);
    for (int k = 0; k < 2; k++)
        if (in[i] > 0.5f * k)
            out[1 + atomic_inc(out)] = i;
}

typedef struct { char tag; float3 place; } body;
kernel void padded(global const float *in, global body *out) {
    int i = get_global_id(0);
    body own;
    own.tag = i;
    own.place = vload3(0, in + i) * 2;
    if (i < 128)
        out[i] = own;
}

kernel void by_sub_group(global const float *in, global int *out) {
    out[get_global_id(0)] = sub_group_reduce_add((int)get_global_id(0)) + get_sub_group_size();
}

kernel void racing(global const float *in, global int *out) {
    local int cells[64];
    int me = get_local_id(0);
    cells[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    cells[me] = me + 1;
    out[get_global_id(0)] = cells[(me + 16) % 64];  // the race
}

kernel void summing(global const float *in, global float *out) {
    out[0] += in[get_global_id(0)];
}

kernel void unset(global const float *in, global int *out) {
    int i = get_global_id(0), sign;
    if (in[i] > 0.5f)
        sign = 7;
    out[i] = sign;  // the unwritten value
}

kernel void overflowing(global const int *in, global int *out) {
    int i = get_global_id(0);
    int large = in[i] | 0x7ffffff0;
    out[i] = large + 100 > large;  // the overflow
}

kernel void nearest(global const float *in, global float *out) {
    int i = get_global_id(0);
    float best = 100;
    for (int k = 0; k < 3; k++) {
        float room = in[i] * in[i + k + 1] - in[k] + 0.5f;
        if (room > 0) {
            float distance = in[2 * i % 250 + k] - sqrt(room);
            if (distance < best)
                best = distance;
        }
    }
    out[i] = best;
}

kernel void logarithm(global const float *in, global float *out) {
    int i = get_global_id(0);
    out[i] = (log(in[i] + 3) + in[i + 1]) / sqrt(in[i + 2]);
}

kernel void swapping(global const float *in, global float *out) {
    int i = get_global_id(0);
    out[i ^ 5] = in[i] + 1;
}

kernel void shifting(global const uint2 *in, global uint2 *out) {
    int i = get_global_id(0);
    uint2 high = in[i], low = in[(i + 1) % 256];
    uint2 joined = high << 1 | low >> 31;  // IGC 1 computes only joined.x
    out[i] = joined + (uint2)(i, 3);
}

kernel void sharing(global const uint2 *in, global uint2 *out, global float *spare) {
    int i = get_global_id(0);
    out[i] = (in[i] << 1 | in[(i + 1) % 256] >> 31) + 3;
    spare[i] = i;
}

kernel void queueing(global const uint2 *in, global uint2 *out) {
    int i = get_global_id(0);
    uint2 both = in[i] << 1 | in[(i + 1) % 256] >> 31;  // wrong, and put in a queue
    out[2 + 2 * atomic_inc((global int *)out + i % 2) + i % 2] = both + 3;
}
"""
STATEFUL = """
global int total = 5;
constant int primes[4] = {2, 3, 5, 7};
kernel void stateful(global const ulong *link, global int *out) {
    total += *(global int *)link[0] * primes[total % 4];
    out[0] = total;
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
floats = np.random.default_rng(0).random(256, np.float32)


def upload(array):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)


for name in sys.argv[1:]:
    out = upload(np.zeros(1024, np.int32))
    if name == "stateful":
        target = cl.fsvm_empty(context, 1, np.int32)
        target[0] = 11
        program = cl.Program(context, STATEFUL).build("-cl-std=CL2.0")
        for _ in range(3):
            program.stateful(queue, (1,), None, upload(np.uint64([target.ctypes.data])), out)
    else:
        math = "-cl-fast-relaxed-math" if name == "compensating" else "-cl-mad-enable"
        kernel = cl.Kernel(cl.Program(context, SOURCE).build(f"-cl-std=CL2.0 -w {math}"), name)
        outputs = {"sharing": [out[:2048], out[2048:]], "aliasing": [out, out]}.get(name, [out])
        kernel(queue, (256,), (64,), upload(np.concatenate([floats, floats * floats])), *outputs)
    result = np.empty(1024, np.int32)
    cl.enqueue_copy(queue, result, out)
    print(name, result[0])
