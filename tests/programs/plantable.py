"""Correct kernels of many kinds, for tests/planting.py to spoil. Each is a program of its own."""

import sys

import numpy as np
import pyopencl as cl

KERNELS = {
    "scramble": """
kernel void scramble(global const uint *in, global uint *out) {
    size_t i = get_global_id(0);
    uint h = in[i] ^ 0x9e3779b9u;
    uint a = h * 0x85ebca6bu;
    uint b = (a >> 13) ^ a;
    uint c = b + in[(i + 7) % 64];
    uint d = (c << 5) | (h & 31);
    uint e = d - (b & 0xff00ff);
    out[i] = e ^ (e >> 16);
}""",
    "collatz": """
kernel void collatz(global const uint *in, global uint *out) {
    int i = get_global_id(0);
    uint n = in[i] % 97 + 1;
    int steps = 0;
    uint peak = n;
    while (n != 1) {
        if (n & 1)
            n = 3 * n + 1;
        else
            n = n / 2;
        peak = max(peak, n);
        steps++;
    }
    out[i] = peak * 1000 + steps;
}""",
    "spring": """
kernel void spring(global const float *in, global float *out) {
    int i = get_global_id(0);
    float x = in[i];
    float v = in[63 - i] * 0.25f;
    for (int t = 0; t < 3 + i % 4; t++) {
        float force = -1.7f * x - 0.3f * v;
        v += force * 0.1f;
        x += v * 0.1f;
    }
    float energy = x * x + v * v;
    out[i] = x > 0.5f ? sqrt(energy) : energy + 2.0f;
}""",
    "scan": """
kernel void scan(global const uint *in, global uint *out) {
    local uint tile[32];
    int me = get_local_id(0);
    uint own = in[get_global_id(0)] >> 8;
    tile[me] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 1; step < get_local_size(0); step *= 2) {
        uint left = me >= step ? tile[me - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        tile[me] += left;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = tile[me] - own;
}""",
    "wide": """
ulong fold(ulong a, ulong b) {
    ulong sum = a + b;
    return sum ^ (a >> 29);
}
kernel void wide(global const uint *in, global ulong *out) {
    int i = get_global_id(0);
    ulong first = upsample(in[i], in[63 - i]);
    ulong second = first * 0x100000001b3;
    ulong third = fold(second, first << 7);
    long signed_part = (long)third >> 11;
    out[i] = signed_part < 0 ? third - first : third + 12345;
}""",
    "tally": """
kernel void tally(global const uint *in, global uint *out) {
    int i = get_global_id(0);
    uint word = in[i];
    uint weights[8];
    for (int k = 0; k < 8; k++)
        weights[k] = (word >> 3 * k) + k;
    uint chosen = weights[word >> 29] & 0xffff;
    uchar small = word >> 11;
    int bin = small * 3 % 61;
    atomic_add(&out[bin], chosen + 1);
}""",
}

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)
words, floats = random.integers(0, 1 << 32, 64, np.uint32), random.random(64, np.float32)
for name in sys.argv[1:] or KERNELS:
    data = floats if "const float" in KERNELS[name] else words
    source = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
    out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(64, np.uint64))
    (kernel,) = cl.Program(context, KERNELS[name]).build().all_kernels()
    kernel(queue, (64,), (32,), source, out)
queue.finish()
