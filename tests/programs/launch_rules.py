"""Launches whose payload is unusual. Each program is built with and without optimisation, and NumPy
gives the expected values."""

import itertools
import warnings

import numpy as np
import pyopencl as cl
from cases import run_cases
from numpy.testing import assert_array_equal

warnings.simplefilter("ignore", UserWarning)
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)


def builds(source, options=""):
    return [cl.Program(context, source).build(options + more) for more in ("", " -cl-opt-disable")]


def launch(kernel, global_size, local_size, count, *arguments, dtype=np.int32, **options):
    """The first argument is an output of `count` elements, which is returned."""
    out = np.zeros(count, dtype)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
    kernel(queue, global_size, local_size, buffer, *arguments, **options)
    cl.enqueue_copy(queue, out, buffer)
    return out


def local_kernel(name, arrays):
    """`arrays` has "own" for an array of the kernel's, and any of the arguments a, b and c."""
    return (
        f"kernel void {name}(global int *out, local char *a, local int *b, local long *c) {{"
        "local short own[17]; int i = get_local_id(0);"
        + "".join(f"{array}[i] = i * {n + 1};" for n, array in enumerate(arrays))
        + "barrier(CLK_LOCAL_MEM_FENCE); out[i] = 0"
        + "".join(f" + {array}[15 - i] * {100**n}" for n, array in enumerate(arrays))
        + ";}\n"
    )


def check_local_arguments():
    mixes = [["own", "a", "b", "c"], ["own", "b", "c"], ["own", "c"], ["b", "c"], ["a", "c"]]
    source = "".join(local_kernel("_".join(mix), mix) for mix in mixes)
    full = context.devices[0].local_mem_size - 1024 - 84
    for program, mix, last in itertools.product(builds(source), mixes, (128, full - 4)):
        sizes = [17 if "a" in mix else 1, 64 if "b" in mix else 4, last]
        kernel = cl.Kernel(program, "_".join(mix))
        out = launch(kernel, (16,), (16,), 16, *map(cl.LocalMemory, sizes))
        factor = sum((n + 1) * 100**n for n in range(len(mix)))
        assert_array_equal(out, factor * np.arange(15, -1, -1), err_msg=str(mix))


def check_a_first_argument_that_is_aligned_to_several_registers():
    source = """
    kernel void pointer(global int *out, local long16 *wide, int n)
    { int i = get_global_id(0); wide[i] = n + i; barrier(1); out[i] = wide[15 - i].s9; }
    kernel void value(global int *out, long16 wide, int n)
    { int i = get_global_id(0); out[i] = wide.s9 + n - i; }
    """
    arguments = {"pointer": cl.LocalMemory(16 * 128), "value": np.arange(6, 22).tobytes()}
    for program, name in itertools.product(builds(source), arguments):
        out = launch(cl.Kernel(program, name), (16,), (16,), 16, arguments[name], np.int32(100))
        assert_array_equal(out, 115 - np.arange(16), err_msg=name)


def check_pointers_into_an_allocation():
    source = """
    kernel void ints(global int *out, global int *p, int step)
    { int i = get_global_id(0); out[i] = p[(i + 1) * step]; }
    kernel void chars(global int *out, global char *p, int step)
    { int i = get_global_id(0); out[i] = p[(i + 1) * step]; }
    """
    for program, (name, dtype) in itertools.product(
        builds(source), [("ints", "i4"), ("chars", "i1")]
    ):
        array = cl.fsvm_empty(context, 32, dtype)
        array[:] = np.arange(32) + 50
        for start, step in (17, -2), (7, 3), (32, -1):
            address = array.ctypes.data + start * array.itemsize
            inside = np.ctypeslib.as_array(
                (np.ctypeslib.as_ctypes_type(dtype) * 1).from_address(address)
            )
            out = launch(cl.Kernel(program, name), (8,), None, 8, cl.SVM(inside), np.int32(step))
            assert_array_equal(out, 50 + start + step * np.arange(1, 9))


UNEVEN = """
__attribute__((always_inline)) void describe(global int *p, uint d)
{
    p[0] = get_global_id(d); p[1] = get_local_id(d); p[2] = get_group_id(d);
    p[3] = get_local_size(d); p[4] = get_enqueued_local_size(d); p[5] = get_num_groups(d);
}

kernel void k(global int *out)
{
    local int count;
    global int *p = out + 19 * get_global_linear_id();
    for (uint d = 0; d < 3; d++)
        describe(p + 6 * d, d);
    if (get_local_linear_id() == 0)
        count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    p[18] = count;
}
"""


def check_uneven_work_groups():
    programs = builds(UNEVEN, "-cl-std=CL3.0")
    programs.append(cl.Program(context, context.devices, programs[0].binaries).build())
    programs.append(
        cl.link_program(context, [cl.Program(context, UNEVEN).compile("-cl-std=CL3.0")])
    )
    ranges = [((11, 7, 3), (8, 4, 2)), ((16, 5, 1), (8, 8, 1))]
    for (n, program), (whole, group) in itertools.product(enumerate(programs), ranges):
        out = launch(program.k, whole, group, 19 * np.prod(whole), global_offset=(5, 0, 2))
        ids = np.indices(whole[::-1]).reshape(3, -1)[::-1].T
        sizes = np.minimum(group, whole - ids // group * group)
        columns = (
            ids + (5, 0, 2),
            ids % group,
            ids // group,
            sizes,
            group,
            -(-np.array(whole) // group),
        )
        expected = np.stack(np.broadcast_arrays(*columns), axis=2).reshape(-1, 18)
        assert_array_equal(out.reshape(-1, 19), np.c_[expected, sizes.prod(axis=1)], f"build {n}")


def check_the_clock():
    source = """
    ulong __attribute__((overloadable)) intel_get_cycle_counter(void);
    kernel void k(global uint *out, int n)
    {
        ulong start = intel_get_cycle_counter();
        for (int i = 0; i < n; i++)
            atomic_inc(out + 1);
        out[0] = intel_get_cycle_counter() - start;
    }
    """
    kernel = cl.Program(context, source).build().k
    short, long, again = (launch(kernel, (1,), None, 2, np.int32(n))[0] for n in (10, 1000, 1000))
    assert 10 <= short < 1000 <= long == again


run_cases(globals())
