"""Private, local, constant and global memory, and atomic operations."""

import numpy as np
from kernels.cases import (
    GROUP,
    ID,
    VERSION_3,
    Local,
    N,
    case,
    numbers,
)
from numpy.testing import assert_array_equal


@case("""kernel void private_arrays(global int *in, global int *out) {
    int small[6], large[300];
    for (int k = 0; k < 6; k++) small[k] = in[ID] + k;
    for (int k = 0; k < 300; k++) large[k] = k * ID;
    small[ID % 6] = 7;
    out[ID] = small[in[ID] % 6] + small[in[0] % 6] + large[in[ID] % 300];
}""")
def private_arrays(run):
    values, out = ID * 37 + 3, np.zeros(N, np.int32)
    run(values, out)
    small = values[:, None] + np.arange(6)
    small[ID, ID % 6] = 7
    assert_array_equal(out, small[ID, values % 6] + small[:, 3] + values % 300 * ID)


LIVE = range(10)


@case(f"""kernel void spills(global uint16 *data, int rounds) {{
    {"".join(f"uint16 v{k} = data[{len(LIVE)} * ID + {k}];" for k in LIVE)}
    for (int round = 0; round < rounds + ID % 2; round++) {{
        {"".join(f"v{k} += v{(k + 1) % len(LIVE)};" for k in LIVE)}
    }}
    {"".join(f"data[{len(LIVE)} * ID + {k}] = v{k};" for k in LIVE)}
}}""")
def spills(run):
    data = np.random.default_rng(0).integers(0, 2**32, (N, len(LIVE), 16), np.uint32)
    expected = data.copy()
    run(data, np.int32(2))
    for lanes in (slice(None), slice(None), slice(1, None, 2)):
        for k in LIVE:
            expected[lanes, k] += expected[lanes, (k + 1) % len(LIVE)]
    assert_array_equal(data, expected)


@case("""constant short primes[] = {2, 3, 5, 7, 11, 13, 17};
constant char word[] = "emulator";
kernel void constants(global int *out, constant int *scale) {
    out[ID] = primes[ID % 7] * scale[ID % 2] + word[ID % 8] + scale[1];
}""")
def constants(run):
    out = np.zeros(N, np.int32)
    run(out, np.array([1000, -1000], np.int32))
    primes, word = np.array([2, 3, 5, 7, 11, 13, 17]), np.array(list(b"emulator"))
    assert_array_equal(out, primes[ID % 7] * (1000 - ID % 2 * 2000) + word[ID % 8] - 1000)


@case("""kernel void vectors(global uchar *bytes, global short4 *shorts, global long2 *longs,
                            global float *floats, global half *halves) {
    vstore3(vload3(ID, bytes).zxy, ID, bytes);
    shorts[ID] = shorts[ID].wzyx;
    longs[ID] = longs[ID].yx;
    float8 eight = vload8(ID, floats);
    vstore8(eight.s76543210, ID, floats);
    vstore_half2(vload_half2(ID, halves) + eight.s01, ID, halves);
}""")
def vectors(run):
    shapes = [(3, "uchar"), (4, "short"), (2, "long"), (8, "float"), (2, "half")]
    before = [np.stack([numbers(name, k) for k in range(width)], 1) for width, name in shapes]
    after = [array.copy() for array in before]
    run(*after)
    assert_array_equal(after[0], before[0][:, [2, 0, 1]])
    for k in (1, 2, 3):
        assert_array_equal(after[k], before[k][:, ::-1])
    assert_array_equal(after[4], (before[4] + before[3][:, :2]).astype(np.float16))


@case(f"""kernel void barriers(global long *data, local char *marks) {{
    local long sums[{GROUP}];
    sums[LOCAL_ID] = data[ID];
    marks[LOCAL_ID] = LOCAL_ID;
    for (int step = 1; step < {GROUP}; step *= 2) {{
        barrier(CLK_LOCAL_MEM_FENCE);
        long before = LOCAL_ID >= step ? sums[LOCAL_ID - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        sums[LOCAL_ID] += before;
    }}
    data[ID] = sums[LOCAL_ID] + marks[{GROUP - 1} - LOCAL_ID];
}}""")
def barriers(run):
    data = numbers("long", 0) >> 8
    expected = data.reshape(-1, GROUP).cumsum(axis=1).ravel() + GROUP - 1 - ID % GROUP
    run(data, Local(GROUP))
    assert_array_equal(data, expected)


ATOMICS = """
    {0}add(cells + 0, x); {0}sub(cells + 1, x); {0}min(cells + 2, x); {0}max(cells + 3, x);
    {0}and(cells + 4, x | ~15); {0}or(cells + 5, x & 0xf0); {0}xor(cells + 6, x);
    {0}inc(cells + 7); {0}dec(cells + 8); {0}add(cells + 9 + (x & 1), 1);
    {0}add(cells + 11, {0}xchg(cells + 12, x));
    for (long seen = 0, old = 1; seen != old;)
        old = seen, seen = {0}cmpxchg(cells + 13, old, old + x);
"""


def check_atomics(run, dtype, group=GROUP):
    values, cells = numbers("int", 1).astype(dtype) >> 8, np.zeros(14, dtype)
    values *= 1 if dtype == np.int32 else 2**20 + 1
    cells[4] = -1
    run(values, cells, group=(group,))
    total, odd = values.sum(), (values & 1).sum()
    both = np.bitwise_and.reduce(values | ~15), np.bitwise_or.reduce(values & 0xF0)
    expected = [total, -total, values.min(), values.max(), *both, np.bitwise_xor.reduce(values)]
    assert_array_equal(cells[:11], [*expected, N, -N, N - odd, odd])
    # Every value but the last to be stored was handed back once.
    assert_array_equal([cells[11] + cells[12], cells[13]], total)


@case(f"""kernel void global_atomics(global int *in, global int *cells) {{
    int x = in[ID]; {ATOMICS.format("atomic_")}
}}""")
def global_atomics(run):
    check_atomics(run, np.int32)


@case(f"""kernel void local_atomics(global int *in, global int *out) {{
    local int cells[14];
    if (ID < 14) cells[ID] = out[ID];
    barrier(CLK_LOCAL_MEM_FENCE);
    int x = in[ID]; {ATOMICS.format("atomic_")}
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ID < 14) out[ID] = cells[ID];
}}""")
def local_atomics(run):
    check_atomics(run, np.int32, group=N)


@case(
    f"""#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
kernel void long_atomics(global long *in, global long *cells) {{
    long x = in[ID]; {ATOMICS.format("atom_")}
}}""",
    "cl_khr_int64_extended_atomics",
)
def long_atomics(run):
    check_atomics(run, np.int64)


@case(
    """APART void add_to(volatile atomic_int *cell, int x) {
    int seen = atomic_load(cell);
    while (!atomic_compare_exchange_weak(cell, &seen, seen + x)) {}
}
kernel void generic_atomics(global atomic_int *out) {
    local atomic_int sum;
    atomic_store(&sum, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    add_to(ID % 3 ? (atomic_int *)&sum : (atomic_int *)out, ID);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LOCAL_ID == 0) add_to(out + 1, atomic_exchange(&sum, 0));
}""",
    options=VERSION_3,
)
def generic_atomics(run):
    out = np.zeros(2, np.int32)
    run(out)
    assert_array_equal(out, [ID[::3].sum(), ID.sum() - ID[::3].sum()])


@case(
    f"""global int calls_so_far = 1000;
APART int doubled(int *x) {{ return *x *= 2; }}
kernel void generic_pointers(global int *data) {{
    local int shared[{GROUP}];
    int mine = 1;
    event_t copy = async_work_group_copy(shared, data + ID - LOCAL_ID, {GROUP}, 0);
    wait_group_events(1, &copy);
    int *places[] = {{&mine, shared + LOCAL_ID, data + ID}};
    doubled(places[ID % 3]);
    data[ID] += 1000 * shared[LOCAL_ID] + 1000000 * mine + (atomic_inc(&calls_so_far) < 1000);
}}""",
    options=VERSION_3,
)
def generic_pointers(run):
    data = ID.copy()
    run(data)
    factors = 1 + np.equal.outer([0, 1, 2], ID % 3)
    assert_array_equal(data, 1000000 * factors[0] + 1000 * ID * factors[1] + ID * factors[2])


# At a width of 32, IGC 1 stores the longs of the last eight lanes in the wrong place on pvc.
@case("""__attribute__((intel_reqd_sub_group_size(16)))
kernel void indirect_sizes(global long *data) {
    char bytes[8]; short words[4]; long longs[3];
    for (int k = 0; k < 8; k++) bytes[k] = words[k % 4] = longs[k % 3] = data[ID] + k;
    bytes[ID % 8] = words[ID % 4] = longs[ID % 3] = -1;
    data[ID] = bytes[ID / 2 % 8] + words[ID / 2 % 4] + longs[ID / 2 % 3];
}""")
def indirect_sizes(run):
    data, expected = numbers("long", 1) >> 1, 0
    for dtype, ks in ((np.int8, range(8)), (np.int16, range(4, 8)), (np.int64, (6, 7, 5))):
        array = np.add.outer(data, ks).astype(dtype)
        array[ID, ID % len(ks)] = -1
        expected += array[ID, ID // 2 % len(ks)].astype(np.int64)
    run(data)
    assert_array_equal(data, expected)
