import dpnp
import numba
import numba_dpex as dpex
from numba_dpex import kernel_api as kapi

SIZE, WEIGHTS = 8, (0.5, 3)


@dpex.kernel
def second(item, a):
    i = item.get_global_id(0)
    kapi.group_barrier(item.get_group(), kapi.MemoryScope.WORK_GROUP)
    step = 1
    copy = step
    a[i] += copy


@dpex.kernel
def first(item, a):
    i = item.get_id(0)
    if i % 2:
        odd = -i
    # A comment has no code.
    total = 0
    for j in range(2):
        total += j * WEIGHTS[1]
    if SIZE > 100:
        total = 0
    a[i] = total + (odd if i % 2 else 0)


@dpex.dpjit
def squares(a, shift):
    total = 0.0
    for i in numba.prange(a.shape[0]):
        square = a[i + shift] ** 2
        total += square
    return total


@dpex.dpjit
def doubled(a):
    a = a * 2
    return a


@dpex.dpjit
def halve(a, out, scale):
    for i in numba.prange(a.shape[0]):
        if a[i] < 100:
            continue
        half = lambda x: x / 2  # noqa: E731

        def scaled(x):
            return half(x) * scale  # noqa: B023

        out[i] = scaled(a[i])


@dpex.dpjit
def two_passes(a):
    size = a.size
    for i in numba.prange(size):
        x = a[i] + 1
        a[i] = x
    for j in numba.prange(size):
        x = a[j] * 2
        a[j] = x


def make_search(limit):
    @dpex.kernel
    def search(item, a):
        best = None
        for j in range(SIZE):
            if a[j] > limit and (best is None or a[j] > best):
                best = a[j]
        unused = [1, 2]  # noqa: F841

    return search


a = dpnp.zeros(SIZE)
dpex.call_kernel(first, dpex.Range(SIZE), a)
dpex.call_kernel(second, dpex.NdRange((SIZE,), (SIZE,)), a)
print(a, squares(a, 0), flush=True)
halve(a, doubled(a), 3)
two_passes(a)
dpex.call_kernel(make_search(100), dpex.Range(1), a)
squares(a, 1)
