"""dpnp's own kernels, and numba-dpex kernels as users write them, against NumPy."""

import math

import dpctl
import dpnp
import numba
import numba_dpex as dpex
import numpy as np
from cases import run_cases
from numba_dpex import kernel_api as kapi
from numpy.testing import assert_allclose, assert_array_equal

x = np.linspace(0.1, 3, 5001, dtype=np.float32)
matrix = np.arange(48, dtype=np.float32).reshape(6, 8)


def agree(*operations):
    for operation in operations:
        assert_allclose(dpnp.asnumpy(operation(dpnp)), operation(np), rtol=1e-5, atol=1e-6)


def check_the_device_is_a_gpu():
    assert [device.is_gpu for device in dpctl.get_devices()] == [True]


def check_creation():
    agree(
        lambda xp: xp.arange(5001),
        lambda xp: xp.ones(77, dtype="i2"),
        lambda xp: xp.zeros(5),
        lambda xp: xp.eye(5),
        lambda xp: xp.asarray(np.arange(9), dtype="f4"),
    )


def check_elementwise():
    agree(
        lambda xp: xp.asarray(x) + xp.asarray(x),
        lambda xp: xp.sin(xp.asarray(x)),
        lambda xp: xp.asarray(x).astype("i4"),
        lambda xp: xp.abs(xp.asarray(x + 1j)),
    )


def check_reductions_and_indexing():
    agree(
        lambda xp: xp.sum(xp.asarray(x)),
        lambda xp: xp.asarray(matrix).T.copy(order="C"),
        lambda xp: xp.asarray(x)[xp.asarray(x) > 2],
    )


def check_matrix_products():
    """oneMKL writes this machine code itself. The shapes get different kernels."""
    random = np.random.default_rng(0)
    for rows, depth, columns, kind in [(6, 8, 6, "f4"), (67, 45, 129, "f4"), (64, 64, 64, "f8")]:
        a = random.integers(-9, 9, (rows, depth)).astype(kind)
        b = random.integers(-9, 9, (depth, columns)).astype(kind)
        assert_array_equal(dpnp.asnumpy(dpnp.asarray(a) @ dpnp.asarray(b)), a @ b)


def check_kinds_of_memory():
    for kind in ("device", "shared", "host"):
        array = dpnp.asarray(x, usm_type=kind)
        assert (array + array).usm_type == kind
        assert_array_equal(dpnp.asnumpy(array + array), x + x)


def check_scalars_and_two_dimensions():
    @dpex.kernel
    def distance(item, a, out, bias):
        i, j = item.get_id(0), item.get_id(1)
        out[i, j] = math.sqrt(a[i, j] ** 2 + bias)

    out = dpnp.empty((6, 8), dtype="f4")
    dpex.call_kernel(distance, dpex.Range(6, 8), dpnp.asarray(matrix), out, np.float32(2))
    assert_allclose(dpnp.asnumpy(out), np.sqrt(matrix**2 + 2), rtol=1e-6)


def check_atomics():
    @dpex.kernel
    def histogram(item, values, bins):
        kapi.AtomicRef(bins, values[item.get_id(0)] % 7).fetch_add(dpnp.int32(1))

    bins = dpnp.zeros(7, dtype="i4")
    dpex.call_kernel(histogram, dpex.Range(1000), dpnp.arange(1000), bins)
    assert_array_equal(dpnp.asnumpy(bins), np.bincount(np.arange(1000) % 7))


def check_arrays_that_swap_names():
    def smooth(item, first, second):
        i = item.get_id(0)
        old, new = first[i], second[i]
        for _ in range(i):
            for j in range(8):
                new[j] = old[j] + old[7 - j] / 2
            old, new = new, old

    arrays = [dpnp.asarray(matrix), dpnp.zeros((6, 8), dtype="f4")]
    expected = [dpnp.asnumpy(array) for array in arrays]
    dpex.call_kernel(dpex.kernel(smooth), dpex.Range(6), *arrays)
    kapi.call_kernel(smooth, dpex.Range(6), *expected)
    assert_array_equal([dpnp.asnumpy(array) for array in arrays], expected)


def check_tuple_indexed_in_a_loop():
    """LLVM knows the sign of each index, and so switches on its other 63 bits."""
    weights = (0.25, 0.5, 2.0)

    def weigh(item, a):
        i = item.get_id(0)
        for d in range(2):
            a[i, d] *= weights[d]
        for d in range(i % 4):
            a[i, d + 2] *= weights[-1 - d]

    a, expected = dpnp.asarray(matrix), matrix.copy()
    dpex.call_kernel(dpex.kernel(weigh, debug=True), dpex.Range(6), a)
    kapi.call_kernel(weigh, dpex.Range(6), expected)
    assert_array_equal(dpnp.asnumpy(a), expected)


def check_sums_of_a_counter():
    """LLVM replaces these loops by products of 65 and 67 bits."""

    def sums(item, counts, out):
        i = item.get_id(0)
        first = fourth = 0
        for j in range(counts[i]):
            first += j
            fourth += j * j * j * j
        out[i, 0], out[i, 1] = first, fourth

    counts, out = np.array([0, 1, 2, 7, 3_000_000]), dpnp.zeros((5, 2), dtype=np.int64)
    dpex.call_kernel(dpex.kernel(sums), dpex.Range(5), dpnp.asarray(counts), out)
    expected = [[(np.arange(count) ** power).sum() for power in (1, 4)] for count in counts]
    assert_array_equal(dpnp.asnumpy(out), expected)


def check_prange():
    @dpex.dpjit
    def total(a):
        result = np.float32(0)
        for i in numba.prange(a.shape[0]):
            result += a[i]
        return result

    assert_allclose(total(dpnp.asarray(x)), x.sum(), rtol=1e-5)


def check_literal_for_prange():
    """numba-dpex gives four bytes for the kernel's parameter of eight."""

    @dpex.dpjit
    def add(a, k):
        for i in numba.prange(a.size):
            a[i] += k

    @dpex.dpjit
    def subtract_3(a):
        add(a, -3)

    a = dpnp.zeros(4, dtype=np.float32)
    subtract_3(a)
    assert_array_equal(dpnp.asnumpy(a), [-3] * 4)


def check_switch_on_two_bits():
    @dpex.kernel
    def pick(item, a, out):
        i = item.get_id(0)
        out[i] = (a[3], a[0], a[2], a[1])[i & 3]

    out = dpnp.zeros(6, dtype=np.float32)
    dpex.call_kernel(pick, dpex.Range(6), dpnp.arange(4, dtype=np.float32), out)
    assert_array_equal(dpnp.asnumpy(out), [3, 0, 2, 1, 3, 0])


run_cases(globals())
