"""Correct kernels that look like bugs: none may raise a report. Each result is checked too.

Usage: opencl_correct.py [BUILD-OPTION...]
"""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define KERNEL(name) kernel void name(global int *in, global int *out, local int *spare)
#define I get_global_id(0)
#define L get_local_id(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

KERNEL(tree_sum)
{
    spare[L] = in[I];
    for (int half_size = 32; half_size > 0; half_size /= 2) {
        BARRIER;
        if (L < half_size)
            spare[L] += spare[L + half_size];
    }
    if (L == 0)
        atomic_add(out, spare[0]);
}

KERNEL(sub_group_exchange)
{
    int value = in[I];
    for (int round = 0; round < in[3]; round++) {
        spare[L] = value;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        value = spare[L ^ 1];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[I] = value;
}

__attribute__((noinline)) void wait_for_sub_group(void)
{
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
}

KERNEL(sub_group_barrier_in_function)
{
    in[I] *= 2;
    wait_for_sub_group();
    out[I] = in[I ^ 1];
}

KERNEL(sub_group_blocks)
{
    int first = I - get_sub_group_local_id();
    intel_sub_group_block_write((global uint *)out + first, in[I]);
    out[I] += sub_group_reduce_add(0);
}

KERNEL(collectives)
{
    out[I] = work_group_reduce_add(in[I]) + work_group_scan_inclusive_add(1) +
             work_group_broadcast(in[I], 3);
}

KERNEL(same_flag)
{
    if (in[I] % 3 == 0)
        out[0] = 7;
}

KERNEL(neighbouring_bytes)
{
    local char bytes[64];
    bytes[L] = L;
    BARRIER;
    ((global char *)out)[4 * I] = bytes[63 - L];
}

KERNEL(swap_loop)
{
    int seen, old = *(volatile global int *)out;
    do {
        seen = old;
        old = atomic_cmpxchg(out, seen, seen + in[I]);
    } while (old != seen);
}

KERNEL(compaction)
{
    local int count;
    if (L == 0)
        count = 0;
    BARRIER;
    if (in[I] % 2)
        spare[atomic_inc(&count)] = 1;
    BARRIER;
    out[I] = L < count ? spare[L] : 0;
}

KERNEL(last_group_sums)
{
    local int is_last;
    in[I] += 1;
    BARRIER;
    if (L == 0)
        is_last = atomic_inc(&out[1]) == get_num_groups(0) - 1;
    BARRIER;
    if (is_last)
        atomic_add(out, in[L] + in[L + 64]);
}

KERNEL(lock)
{
    for (bool done = L % 32; !done;)
        if (atomic_cmpxchg(&out[1], 0, 1) == 0) {
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            out[0] += 5;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            atomic_xchg(&out[1], 0);
            done = true;
        }
}

KERNEL(reads_around_a_write)
{
    if (I < 32)
        out[I] = in[4 * I] + in[4 * I + 2];
    else if (I >= 96)
        in[4 * (I - 96) + 1] = -1;
}

KERNEL(guarded_indices)
{
    int table[2][4], j = in[I] - 3;
    for (int *p = table[0]; p < table[0] + 8; p++)
        *p = p - table[0];
    out[I] = j >= 0 && j < 8 ? table[j / 4][j % 4] : -1;
}

KERNEL(guarded_reads)
{
    local int parts[8];
    int sum = 0, count = in[3];
    if (L < count)
        parts[L] = 5;
    BARRIER;
    for (int k = 0; k < 8; k++)
        if (k < count)
            sum += parts[k];
    out[I] = sum;
}

int last_of(const int *row, int count)
{
    return row[count - 1];
}

KERNEL(helper_for_two_sizes)
{
    int small[2] = {in[1], in[2]}, large[4] = {in[3], in[4], in[5], in[6]};
    out[I] = last_of(small, in[2]) + last_of(large, in[4]);
}

KERNEL(last_three)
{
    global int *end = in + get_global_size(0);
    out[I] = end[-3] + end[-2] + end[-1];
}

typedef struct __attribute__((packed)) { char tag; int value; } record;

KERNEL(unaligned_by_right)
{
    global char *bytes = (global char *)in;
    int first = ((global record *)(bytes + 3))->value, second = as_int(vload4(0, bytes + 8));
    int4 aligned = ((global int4 *)in)[I % 2], shifted = vload4(I % 2, in + 1);
    out[I] = first + second + aligned.w + shifted.x;
}

KERNEL(unused_quotients)
{
    int a = 60, b = in[I] % 4, late = a / b, fixed = a % b + 1, shifted = a / (b - 1);
    int2 pair = (int2)(b, 1);
    pair = pair != 0 ? a / pair : 0;
    if (b == 0)
        fixed = 1;
    out[I] = (b ? a / b : 0) + select(0, a / b, b != 0) + (b != 0) * (a / b) + pair.x +
             (b ? late : 0) + fixed + (b != 1 ? shifted : 0);
}

KERNEL(rows_by_pointer)
{
    int table[3][4], *flat = &table[0][0], sum = 0;
    for (int k = 0; k < 12; k++)
        flat[k] = in[k];
    for (int *p = table[1], *end = &table[1][in[4]]; p != end; p++)
        sum += *p;
    out[I] = sum + (&table[0][in[4]])[-1] + ((int *)table)[in[11]];
}

typedef struct { int count, items[2]; } header;

KERNEL(trailing_array)
{
    out[I] = ((global header *)in)->items[I % 64];
}

KERNEL(copies)
{
    event_t copied = async_work_group_copy(spare, in + I - L, 64, 0);
    wait_group_events(1, &copied);
    out[I] = spare[63 - L];
}
"""

SIZE, GROUP_SIZE = 128, 64
numbers = np.arange(SIZE, dtype=np.int32)
groups = numbers.reshape(-1, GROUP_SIZE)
slots = numbers % GROUP_SIZE

# What `out` must begin with.
EXPECTED = {
    "tree_sum": [numbers.sum()],
    "sub_group_exchange": numbers ^ 1,
    "sub_group_barrier_in_function": 2 * (numbers ^ 1),
    "sub_group_blocks": numbers,
    "collectives": np.repeat(groups.sum(1) + groups[:, 3], GROUP_SIZE) + slots + 1,
    "same_flag": [7],
    "neighbouring_bytes": 63 - slots,
    "swap_loop": [numbers.sum()],
    "compaction": slots < 32,
    "last_group_sums": [numbers.sum() + SIZE],
    "lock": [20],
    "reads_around_a_write": 8 * numbers[:32] + 2,
    "guarded_indices": np.where((numbers >= 3) & (numbers < 11), numbers - 3, -1),
    "guarded_reads": [15] * SIZE,
    "helper_for_two_sizes": [2 + 6] * SIZE,
    "last_three": [numbers[-3:].sum()] * SIZE,
    "unaligned_by_right": 1 + 2 + 3 + 1 + 8 * (numbers % 2),
    "unused_quotients": np.tile([1 - 60, 5 * 60 + 1, 5 * 30 + 1 + 60, 5 * 20 + 1 + 30], SIZE // 4),
    "rows_by_pointer": [4 + 5 + 6 + 7 + 3 + 11] * SIZE,
    "trailing_array": slots + 1,
    "copies": groups[:, ::-1].ravel(),
}

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build(["-cl-std=CL2.0", *sys.argv[1:]])
for name, expected in EXPECTED.items():
    result = np.zeros_like(numbers)
    flags = cl.mem_flags.COPY_HOST_PTR
    source, out = (cl.Buffer(context, flags, hostbuf=array) for array in (numbers, result))
    getattr(program, name)(queue, (SIZE,), (GROUP_SIZE,), source, out, cl.LocalMemory(256))
    cl.enqueue_copy(queue, result, out)
    np.testing.assert_array_equal(result[: len(expected)], expected, name)
print(len(EXPECTED), "kernels are right")
