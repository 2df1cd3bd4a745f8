"""Programs that IGC gets wrong when left alone. NumPy and Python give the expected values."""

import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pyopencl as cl
from cases import run_cases
from numpy.testing import assert_array_equal

warnings.simplefilter("ignore", UserWarning)
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)


def run(code, data, *arguments, size=(1,), group=None, options=""):
    array = cl.fsvm_empty(context, data.shape, data.dtype)
    array[...] = data
    cl.Program(context, code).build(options).k(queue, size, group, cl.SVM(array), *arguments)
    return array


def to_spirv(source, option):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.cl").write_text(source)
        command = f"ocloc -q -file k.cl -device dg2 -options {option} -output k -spv_only"
        subprocess.run([*command.split(), "-output_no_suffix"], cwd=folder, check=True)
        return Path(folder, "k.spv").read_bytes()


def check_long_remainder():
    source = """
    kernel void k(global long *a, long n)
    {
        for (long i = get_global_id(0); i < n; i += get_global_size(0))
            for (int j = 0; j < 9; j++)
                if (a[9 + j])
                    a[18 + n * j + i] = i % a[j];
    }
    """
    data = np.r_[[3] * 9, [1] * 9, [-1] * 54].astype(np.int64)
    assert_array_equal(run(source, data, np.int64(6), size=(32,))[18:], np.arange(54) % 3)


def check_values_at_a_join():
    source = """
    kernel void k(global float *a)
    {
        float n = a[0], m = a[6], x = 0, y = 0;
        if (n >= 0) {
            if (a[1] > 0)
                x = a[2] * 3, y = a[3] * 5;
            else
                x = a[4] / n, y = a[5] / n;
        }
        if (m > 0 && n >= 0)
            a[7] = a[8] / n + a[9] / a[10];
        float u = x, v = y;
        a[11] = u * n, a[12] = v - n;
    }
    """
    for code in source, to_spirv(source, "-g"):
        assert list(run(code, np.arange(2, 15, dtype=np.float32))[11:]) == [4 * 3 * 2, 5 * 5 - 2]


def check_vector_funnel_shift():
    source = "kernel void k(global uint2 *a) { a[0] = a[0] << 4 | a[1] >> 28; }"
    assert list(run(source, np.uint32([1, 2, 3 << 28, 4 << 28]))[:2]) == [0x13, 0x24]


def check_vector_negation():
    source = "kernel void k(global float4 *a) { a[0] = -a[1]; a[1].xyz = -a[1].zyx; }"
    out = run(source, np.arange(8, dtype=np.float32), options="-cl-opt-disable")
    assert list(out) == [-4, -5, -6, -7, -6, -5, -4, 7]


def check_struct_by_value():
    source = """
    typedef struct { int a[40]; } S;
    int change(S s, S t) { s.a[1] += 10; t.a[1] += 100; return s.a[1] + t.a[39]; }
    kernel void k(global int *out, S s) { out[0] = change(s, s); out[1] = s.a[1]; }
    """
    argument = np.arange(40, dtype=np.int32).view("V160")[0]
    assert list(run(source, np.int32([0, 0]), argument, options="-cl-opt-disable")) == [50, 1]


def check_long_saturation():
    source = "kernel void k(global long *a) { *a = add_sat(*a, 7L << 60); }"
    assert run(source, np.int64([2**62])) == 2**63 - 1


def check_long_saturated_product():
    source = "kernel void k(global long *a) { *a = mad_sat(a[0], a[1], a[2]); }"
    assert run(source, np.int64([0, -3, 7]))[0] == 7


def check_long_saturated_difference():
    source = "kernel void k(global long *a) { *a = sub_sat(a[0], a[1]); }"
    assert run(source, np.int64([0, -(2**63)]))[0] == 2**63 - 1


def check_fourth_dimension():
    source = "kernel void k(global long *a) { a[0] = get_global_id(3); a[1] = get_local_size(3); }"
    assert list(run(source, np.int64([-1, -1]))) == [0, 1]


def check_ids_in_a_function():
    source = """
    __attribute__((noinline)) void describe(global int *p, uint d)
    {
        p[0] = get_global_id(d); p[1] = get_local_id(d);
        p[2] = get_local_size(d); p[3] = get_enqueued_local_size(d);
    }
    kernel void k(global int *a)
    {
        for (uint d = 0; d < 3; d++)
            describe(a + 12 * get_global_linear_id() + 4 * d, d);
    }
    """
    size, group = (11, 7, 3), (8, 4, 2)
    ids = np.indices(size[::-1]).reshape(3, -1)[::-1].T
    columns = ids, ids % group, np.minimum(group, size - ids // group * group), group
    expected = np.stack(np.broadcast_arrays(*columns), axis=2).astype(np.int32)
    for options in "-cl-std=CL3.0", "-cl-std=CL3.0 -cl-opt-disable":
        out = run(source, 0 * expected, size=size, group=group, options=options)
        assert_array_equal(out, expected)


def check_sub_group_of_32():
    source = """
    int opposite(int x) { return intel_sub_group_shuffle(x, 31 - get_sub_group_local_id()); }
    __attribute__((intel_reqd_sub_group_size(32)))
    kernel void k(global int *a) { a[get_global_id(0)] = opposite(a[get_global_id(0)]); }
    """
    numbers = np.arange(32, dtype=np.int32)
    for code in source, to_spirv(source, "-cl-opt-disable"):
        out = run(code, numbers, size=(32,), group=(32,), options="-cl-opt-disable")
        assert_array_equal(out, numbers[::-1])


def check_sub_group_of_32_beside_a_kernel_with_calls():
    source = """
    __attribute__((intel_reqd_sub_group_size(32))) kernel void k(global int *a)
    { a[get_global_id(0)] = sub_group_reduce_add(a[get_global_id(0)]); }
    int twice(int x) { return 2 * x; }
    kernel void other(global int *a) { *a = twice(*a); }
    """
    numbers = np.arange(32, dtype=np.int32)
    out = run(source, numbers, size=(32,), group=(32,), options="-cl-opt-disable")
    assert_array_equal(out, numbers.sum())


run_cases(globals())
