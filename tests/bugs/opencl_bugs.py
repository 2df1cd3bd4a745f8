"""Seeded bugs in OpenCL C. Usage: opencl_bugs.py [NAME...]

A comment "@ WORD" marks the line that a report must name. verdicts.py has the rest.
"""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void write_past_end(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    out[i + 3] = in[i]; // @ write_past_end
}

int left_of(global int *row, int i)
{
    return row[i - 1]; // @ read_before_start
}

kernel void read_before_start(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    out[i] = left_of(in, i); // @ read_before_start.caller
}

kernel void far_overrun(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    out[i] = in[i == 70 ? 32768 : i]; // @ far_overrun
}

kernel void atomic_past_end(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    atomic_inc(&out[in[i] + 1]); // @ atomic_past_end
}

kernel void null_buffer(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    out[i] = in[i]; // @ null_buffer
}

kernel void use_after_free(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    out[i] = in[i]; // @ use_after_free
}

kernel void sub_buffer_overrun(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    out[i + 2] = in[i]; // @ sub_buffer_overrun
}

kernel void read_only_buffer(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    out[i] = in[i];
    if (i >= 40)
        in[i] = 0; // @ read_only_buffer
}

kernel void local_argument_overrun(global int *in, global int *out, local int *spare,
                                   local int *more)
{
    int l = get_local_id(0);
    more[l] = in[l];
    spare[l + 1] = 1; // @ local_argument_overrun
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = more[63 - l] + spare[1];
}

kernel void local_array_overrun(global int *in, global int *out, local int *spare)
{
    local int first[64], second[64];
    int l = get_local_id(0);
    first[l] = second[l] = in[l];
    barrier(CLK_LOCAL_MEM_FENCE);
    int next = first[l + 1]; // @ local_array_overrun
    out[get_global_id(0)] = next + second[63 - l];
}

kernel void private_array_overrun(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    int counts[4] = {0, 0, 0, 0};
    counts[in[i] / 25] = 1; // @ private_array_overrun
    out[i] = counts[i % 4];
}

kernel void missing_halo(global int *in, global int *out, local int *spare)
{
    local int tile[64], weights[64];
    int l = get_local_id(0), sum = 0;
    tile[l] = weights[l] = in[l];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 2; k++)
        sum += weights[k] * tile[l + k]; // @ missing_halo
    out[get_global_id(0)] = sum;
}

void fill(int *row, int count)
{
    for (int k = 0; k < count; k++)
        row[k] = k; // @ overrun_in_helper
}

kernel void overrun_in_helper(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0), first[4], second[4];
    fill(first, 4);
    fill(second, 4 + in[i] / 120); // @ overrun_in_helper.caller
    out[i] = first[i % 4] + second[in[i] % 4];
}

kernel void walking_pointer(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0), kept[4] = {0, 0, 0, 0}, *next = kept;
    for (int k = 0; k < in[i] / 25; k++)
        *next++ = k; // @ walking_pointer
    out[i] = kept[i % 4];
}

kernel void second_of_a_pair(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    int here = in[i];
    int next = in[i + 1]; // @ second_of_a_pair
    out[i] = next - here;
}

kernel void shared_overrun(global int *in, global int *out, local int *spare)
{
    global int *end = in + get_global_size(0);
    out[get_global_id(0)] = end[-3] + end[-2] + end[-1] + end[0]; // @ shared_overrun
}

kernel void row_overrun(global int *in, global int *out, local int *spare)
{
    local int tile[8][8];
    int l = get_local_id(0), y = l / 8, x = l % 8;
    tile[y][x] = in[l];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[y][x + 1]; // @ row_overrun
}

typedef struct { int items[3], count; } bucket;

kernel void member_overrun(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    global bucket *buckets = (global bucket *)out;
    if (i < 32)
        buckets[i].items[in[i] / 10] = i; // @ member_overrun
}

kernel void misaligned_vector(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    int4 four = *(global int4 *)(in + (i == 9 ? 6 : i & ~3)); // @ misaligned_vector
    out[i] = four.x + four.w;
}

void put_word(global int *place, int word)
{
    *place = word; // @ misaligned_word
}

kernel void misaligned_word(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    global char *record = (global char *)out + 5 * i;
    if (i < 4)
        put_word((global int *)record, i); // @ misaligned_word.caller
}

kernel void zero_divisor(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    int share = 1000 / (in[i] - 77); // @ zero_divisor
    out[i] = share;
}

kernel void barrier_in_branch(global int *in, global int *out, local int *spare)
{
    int l = get_local_id(0);
    spare[l] = in[l];
    if (l < 5)
        barrier(CLK_LOCAL_MEM_FENCE); // @ barrier_in_branch
    out[get_global_id(0)] = spare[l];
}

kernel void two_barriers(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0), l = get_local_id(0);
    if (l < 32) {
        spare[l] = in[i];
        barrier(CLK_LOCAL_MEM_FENCE); // @ two_barriers.other
        out[i] = spare[31 - l];
    } else {
        out[i] = 2;
        barrier(CLK_LOCAL_MEM_FENCE); // @ two_barriers
        in[i] = 3;
    }
}

kernel void return_before_barrier(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0), l = get_local_id(0);
    if (i >= 96)
        return;
    spare[l] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE); // @ return_before_barrier
    out[i] = spare[0];
}

kernel void missing_barrier(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0), l = get_local_id(0);
    spare[l] = in[i]; // @ missing_barrier
    out[i] = spare[63 - l]; // @ missing_barrier.other
}

kernel void lanes_race(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0), l = get_local_id(0);
    spare[l] = in[i]; // @ lanes_race.other
    out[i] = spare[l ^ 1]; // @ lanes_race
}

kernel void reused_tile(global int *in, global int *out, local int *spare)
{
    int l = get_local_id(0), sum = 0;
    for (int k = 0; k < in[2]; k++) {
        spare[l] = in[64 * k + l]; // @ reused_tile
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += spare[63 - l]; // @ reused_tile.other
    }
    out[get_global_id(0)] = sum;
}

kernel void plain_counter(global int *in, global int *out, local int *spare)
{
    out[0] += 1; // @ plain_counter
}

kernel void groups_race(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0);
    in[i] = i + 1; // @ groups_race
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = in[(i + 64) % 128]; // @ groups_race.other
}

kernel void late_reset(global int *in, global int *out, local int *spare)
{
    int l = get_local_id(0);
    if (l == 0)
        spare[0] = 0; // @ late_reset.other
    atomic_add(&spare[0], in[l]); // @ late_reset
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = spare[0];
}

kernel void unwritten_local(global int *in, global int *out, local int *spare)
{
    int i = get_global_id(0), l = get_local_id(0);
    if (l < 60)
        spare[l] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = spare[63 - l]; // @ unwritten_local
}
"""

SIZE, GROUP_SIZE = 128, 64


def run(queue, kernel):
    numbers = np.arange(SIZE, dtype=np.int32)
    flags = cl.mem_flags.COPY_HOST_PTR
    source, out = (cl.Buffer(queue.context, flags, hostbuf=numbers) for _ in range(2))
    if kernel.function_name == "sub_buffer_overrun":
        out = cl.Buffer(queue.context, 0, 3 * numbers.nbytes)[numbers.nbytes : 2 * numbers.nbytes]
    if kernel.function_name == "read_only_buffer":
        source = cl.Buffer(queue.context, flags | cl.mem_flags.READ_ONLY, hostbuf=numbers)
    kernel.set_args(
        None if kernel.function_name == "null_buffer" else source,
        out,
        *[cl.LocalMemory(4 * GROUP_SIZE)] * (kernel.num_args - 2),
    )
    if kernel.function_name == "use_after_free":
        source.release()
    cl.enqueue_nd_range_kernel(queue, kernel, (SIZE,), (GROUP_SIZE,)).wait()


context = cl.create_some_context(interactive=False)
for kernel in cl.Program(context, SOURCE).build().all_kernels():
    if kernel.function_name in sys.argv[1:] or not sys.argv[1:]:
        run(cl.CommandQueue(context), kernel)
