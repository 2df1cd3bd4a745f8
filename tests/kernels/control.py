"""Branches and calls."""

import numpy as np
from kernels.cases import (
    GROUP,
    ID,
    N,
    case,
)
from numpy.testing import assert_array_equal


@case("""kernel void divergence(global int *out) {
    int n = ID + 1, steps = 0;
    while (n != 1) {
        if (++steps > 60) break;
        if (n % 2 == 0) { n /= 2; continue; }
        for (int k = 0; k < n % 3; k++) out[ID] += k + 1;
        n = 3 * n + 1;
    }
    switch (steps % 4) {
    case 0: return;
    case 1: steps *= 2;
    case 2: steps += 100; break;
    }
    out[ID] += 1000 * steps;
}""")
def divergence(run):
    def expected(n):
        steps = total = 0
        while n != 1 and (steps := steps + 1) <= 60:
            total += (0, 1, 3)[n % 3] * (n % 2)
            n = 3 * n + 1 if n % 2 else n // 2
        return total + 1000 * (0, 2 * steps + 100, steps + 100, steps)[steps % 4]

    out = np.zeros(N, np.int32)
    run(out)
    assert_array_equal(out, [expected(i + 1) for i in range(N)])


@case("""typedef struct { char tag; long sum; float half_of; } record;
APART int inner(int x) { if (x % 3 == 0) return -x; return x * x; }
APART record outer(int x, int *count) {
    record made = {x, 0, x / 2.0f};
    for (int k = 0; k < x % 4; k++, ++*count) made.sum += inner(x + k);
    return made;
}
kernel void calls(global long *out) {
    int count = 0;
    if (ID % 5 == 0) return;
    record made = outer(ID, &count);
    out[ID] = made.sum * 1000 + made.tag + (int)made.half_of + count;
}""")
def calls(run):
    out = np.zeros(N, np.int64)
    run(out)
    sums = [sum(x * x if x % 3 else -x for x in range(i, i + i % 4)) for i in range(N)]
    assert_array_equal(out, (np.array(sums) * 1000 + ID + ID // 2 + ID % 4) * (ID % 5 != 0))


@case("""int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
kernel void recursion(global int *out) { out[ID] = fibonacci(ID % 8) + get_local_id(0); }""")
def recursion(run):
    out = np.zeros(N, np.int32)
    run(out)
    assert_array_equal(out, np.array([0, 1, 1, 2, 3, 5, 8, 13])[ID % 8] + ID % GROUP)


@case("""kernel void ranges(global int *out) {
    size_t x = get_global_id(0) - 5, y = get_global_id(1) - 6, z = get_global_id(2) - 7;
    global int *mine = out + 6 * (x + get_global_size(0) * (y + get_global_size(1) * z));
    for (int i = 0; i < 3; i++) {
        mine[i] = get_local_id(i);
        mine[3 + i] = get_group_id(i);
    }
}""")
def ranges(run):
    out = np.zeros((4, 6, 10, 6), np.int32)
    run(out, size=(10, 6, 4), group=(5, 3, 2), offset=(5, 6, 7))
    z, y, x = np.indices(out.shape[:3])
    assert_array_equal(out, np.stack([x % 5, y % 3, z % 2, x // 5, y // 3, z // 2], axis=-1))
