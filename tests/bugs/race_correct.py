"""Correct kernels that look like those of race_bugs.py: none may raise a report."""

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
    int value = in[I];
    for (int round = 0; round < in[3]; round++) {
        tile[L] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = tile[7 - L];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    fresh[I] = value;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[I] = fresh[I ^ 1];
}

KERNEL(a_barrier_for_each)
{
    local int tile[64];
    tile[L] = fresh[I] = in[I];
    barrier(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = tile[63 - L] + fresh[I ^ 63];
}

KERNEL(fence_apart)
{
    fresh[I] = in[I];
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = fresh[I ^ 63];
}

#define FENCED_INC(p) (mem_fence(CLK_GLOBAL_MEM_FENCE), atomic_inc(p))

KERNEL(last_of_the_last_group)
{
    local int arrived;
    if (L == 0)
        arrived = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    fresh[I] = I;
    if (FENCED_INC(&arrived) == 63 && FENCED_INC(in) == 1) {
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        for (int i = 0; i < 128; i++)
            out[i] = fresh[127 - i];
    }
}

KERNEL(news_relayed_in_a_group)
{
    local int has_news;
    if (L == 0)
        has_news = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (I == 0) {
        *fresh = 7;
        FENCED_INC(in);
    }
    if (I == 64) {
        while (!atomic_or(in, 0));
        FENCED_INC(&has_news);
    }
    if (I == 127) {
        while (!atomic_or(&has_news, 0));
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        *out = *fresh;
    }
}

KERNEL(either_barrier)
{
    local int tile[64];
    tile[L] = fresh[I] = in[I];
    if (get_group_id(0)) {
        barrier(CLK_LOCAL_MEM_FENCE);
        out[I] = tile[63 - L];
    } else {
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[I] = fresh[I ^ 63];
    }
}

typedef struct {
    char tag;
    long value;
} padded;

KERNEL(copied_padding)
{
    global padded *from = (global padded *)fresh, *to = from + 16;
    if (I < 16) {
        from[I].tag = 1;
        from[I].value = in[I];
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (I < 16)
        to[I] = from[15 - I];
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (I < 16)
        out[I] = to[15 - I].tag + to[15 - I].value;
}

KERNEL(copied_unwritten)
{
    if (I < 64)
        fresh[I + 64] = fresh[I];
    out[I] = 4;
}

KERNEL(thrown_away)
{
    local int tile[64];
    if (L < 40)
        tile[L] = fresh[I] = in[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = 3 * ((volatile global int *)fresh)[I] + ((volatile local int *)tile)[L];
    out[I] = select(-1, sum, in[L] < 40);
}

KERNEL(masked_off)
{
    ((global uchar *)fresh)[4 * I] = in[I];
    out[I] = ((volatile global int *)fresh)[I] & 0xff;
}

KERNEL(times_zero)
{
    local int tile[64];
    int value;
    if (L < 40)
        value = in[I];
    tile[L] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = ((volatile local int *)tile)[L] * (in[127 - L] / 88);
}

void count_up(int *row, int count)
{
    for (int k = 0; k < count; k++)
        row[k] = k;
}

KERNEL(private_parts)
{
    int filled[4], half_full[40], copy[40], later;
    count_up(filled, 4);
    for (int k = 0; k < 20; k++)
        half_full[k] = k;
    for (int k = 0; k < 40; k++)
        copy[k] = half_full[k];
    int j = in[I] % 40, maybe = copy[j] * 2;
    if (j >= 20)
        later = -1;
    int4 built;
    built.x = filled[1];
    out[I] = (j < 20 ? maybe : later) + built.x;
}

KERNEL(private_padding)
{
    padded one;
    one.tag = 2;
    one.value = in[I];
    global padded *all = (global padded *)fresh;
    if (I < 32)
        all[I] = one;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (I < 32)
        out[I] = all[I ^ 1].tag + all[I ^ 1].value;
}

KERNEL(written_by_host)
{
    out[I] = fresh[I] + 1;
}
"""

SIZE = 128
numbers = np.arange(SIZE, dtype=np.int32)

# What `out` must begin with.
EXPECTED = {
    "small_group": numbers ^ 6,
    "a_barrier_for_each": 2 * (numbers ^ 63),
    "fence_apart": numbers ^ 63,
    "last_of_the_last_group": numbers[::-1],
    "news_relayed_in_a_group": [7],
    "either_barrier": numbers ^ 63,
    "copied_padding": numbers[:16] + 1,
    "copied_unwritten": [4] * SIZE,
    "thrown_away": np.where(numbers % 64 < 40, 4 * numbers, -1),
    "masked_off": numbers,
    "times_zero": np.where(numbers % 64 < 40, numbers, 0),
    "private_parts": np.where(numbers % 40 < 20, numbers % 40 * 2, -1) + 1,
    "private_padding": (numbers[:32] ^ 1) + 2,
    "written_by_host": numbers * 0 + 1,
}


def write_in_pieces(buffer):
    """Zeros, which look like fresh memory, in each way that the host has."""
    zeros = np.zeros(32, np.int32)
    cl.enqueue_fill_buffer(queue, buffer, np.int32(0), 384, 128)
    mapped, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.WRITE, 256, 32, np.int32)
    mapped[:] = 0
    mapped.base.release(queue)
    cl.enqueue_copy(queue, buffer.get_sub_region(128, 128), zeros)
    other = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=zeros)
    cl.enqueue_copy(queue, buffer, other, byte_count=128)


context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()
for name, expected in EXPECTED.items():
    result = np.zeros_like(numbers)
    source = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
    out, fresh = (cl.Buffer(context, 0, numbers.nbytes) for _ in range(2))
    if name == "written_by_host":
        write_in_pieces(fresh)
    group_size = 8 if name == "small_group" else 64
    getattr(program, name)(queue, (SIZE,), (group_size,), source, out, fresh)
    cl.enqueue_copy(queue, result, out)
    np.testing.assert_array_equal(result[: len(expected)], expected, name)
print("all are right")
