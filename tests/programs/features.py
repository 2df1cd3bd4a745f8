"""Goes to the limits that the device reports, and uses what a launch hands to a kernel."""

import numpy as np
import pyopencl as cl
from cases import run_cases
from numpy.testing import assert_array_equal

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
(device,) = context.devices

SOURCE = """
typedef struct { char tag; long wide; short parts[3]; } record;
constant int primes[] = {2, 3, 5, 7, 11};
constant int *constant halves[] = {primes, primes + 3};
global int launches = 40;
global long zeros[100];

kernel void largest(global int *out, local int *shared, int count)
{
    for (int i = get_local_id(0); i < count; i += get_local_size(0))
        shared[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = shared[count - 1 - get_local_id(0)];
}
void describe(global int *out, int d)
{
    vstore8((int8)(get_global_id(d), get_local_id(d), get_group_id(d), get_global_size(d),
                   get_local_size(d), get_num_groups(d), get_global_offset(d), get_work_dim()),
            d, out);
}
kernel void ranges(global int *out)
{
    for (int d = 0; d < 3; d++)
        describe(out + 24 * get_global_linear_id(), d);
}
kernel void values(global long *out, char c, record r, float4 v, constant int *table, ushort u)
{
    int i = get_global_id(0);
    out[i] = c + r.tag + r.wide + r.parts[i % 3] + (int)v.w + table[i] + u;
}
kernel void widened(global float2 *out, constant float *three)
{
    out[0] = vload2(0, three);
    out[1] = vload2(0, three + 1);
}
kernel void variables(global int *out)
{
    int i = get_global_id(0);
    out[i] = halves[i & 1][i >> 1] + zeros[99 - i];
    atomic_inc(&launches);
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[4] = launches;
}
"""
program = cl.Program(context, SOURCE).build("-cl-std=CL3.0")


def launch(kernel, out, global_size, local_size, *arguments, **options):
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, out.nbytes)
    kernel(queue, global_size, local_size, buffer, *arguments, **options)
    cl.enqueue_copy(queue, out, buffer)
    return out


def check_the_largest_group_with_all_local_memory():
    size = program.largest.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device)
    count = device.local_mem_size // 4
    arguments = cl.LocalMemory(4 * count), np.int32(count)
    out = launch(program.largest, np.empty((3, size), np.int32), (3 * size,), (size,), *arguments)
    assert size == device.max_work_group_size
    assert_array_equal(out, [count - 1 - np.arange(size)] * 3)


def check_ranges_in_a_called_function():
    sizes, local, offset = np.array([[10, 6, 4], [5, 3, 2], [100, 200, 300]])
    out = np.empty((4, 6, 10, 3, 8), np.int32)
    launch(program.ranges, out, tuple(sizes), tuple(local), global_offset=tuple(offset))
    for z, y, x in np.ndindex(4, 6, 10):
        at = np.array([x, y, z])
        rows = at + offset, at % local, at // local, sizes, local, sizes // local, offset, [3] * 3
        assert_array_equal(out[z, y, x].T, rows)


def check_arguments_of_every_kind():
    layout = np.dtype([("tag", "i1"), ("wide", "i8"), ("parts", "i2", 3)], align=True)
    record = np.array((-3, 1 << 40, (10, 20, 30)), layout)
    numbers = 1000 * np.arange(6, dtype=np.int32)
    table = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
    vector = np.array([1, 2, 3, 400], np.float32)
    arguments = np.int8(-1), record, vector, table, np.uint16(60000)
    out = launch(program.values, np.empty(6, np.int64), (6,), None, *arguments)
    assert_array_equal(out - (1 << 40) - 60396, numbers + [10, 20, 30] * 2)


def check_a_load_that_the_compiler_widens_is_no_fault():
    three = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.float32([1, 2, 3]))
    out = launch(program.widened, np.empty(4, np.float32), (1,), None, three)
    assert_array_equal(out, [1, 2, 2, 3])


def check_program_scope_variables():
    for launches in (44, 48):
        out = launch(program.variables, np.empty(5, np.int32), (4,), (4,))
        assert_array_equal(out, [2, 7, 3, 11, launches])


def check_a_required_sub_group_size_survives_a_call():
    source = """int sum(int x) { return sub_group_reduce_add(x); }
        __attribute__((intel_reqd_sub_group_size(32)))
        kernel void k(global int *out) { out[get_global_id(0)] = sum(1); }"""
    out = launch(cl.Program(context, source).build().k, np.empty(64, np.int32), (64,), (64,))
    assert_array_equal(out, 32)


def check_double_is_reported_where_it_builds():
    try:
        cl.Program(context, "kernel void k(global double *a) { *a *= 3; }").build()
        builds = True
    except cl.Error:
        builds = False
    assert builds == ("cl_khr_fp64" in device.extensions) == bool(device.double_fp_config)


run_cases(globals())
