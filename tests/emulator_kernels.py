"""OpenCL kernels and what NumPy says they must give. test_emulator.py runs this on the emulator.

Usage: emulator_kernels.py OPTIONS [CASE...]
Prints a JSON object with "ok", "unsupported" or an error for each case. The kernels are built as
one program, since starting the compiler costs more than any of them.
"""

import json
import math
import sys
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

# Groups of 48 end in a hardware thread that is partly empty.
N, GROUP = 96, 48
ID = np.arange(N, dtype=np.int32)
TYPES = {
    "char": np.int8,
    "uchar": np.uint8,
    "short": np.int16,
    "ushort": np.uint16,
    "int": np.int32,
    "uint": np.uint32,
    "long": np.int64,
    "ulong": np.uint64,
    "half": np.float16,
    "float": np.float32,
    "double": np.float64,
}
PRELUDE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define ID ((int)get_global_id(0))
#define LOCAL_ID ((int)get_local_id(0))
#define APART __attribute__((noinline))
"""


class Case(NamedTuple):
    source: str
    check: object
    extension: str


class Local(NamedTuple):
    size: int


CASES = {}


def case(source, extension=""):
    """The check gets a function that launches the kernel of its name, on arrays, in place."""

    def register(check):
        CASES[check.__name__] = Case(source, check, extension)

    return register


def numbers(type_name, seed):
    """Values of every magnitude, after the type's special ones in an order set by the seed."""
    random, dtype = np.random.default_rng(seed), TYPES[type_name]
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        values = random.integers(limits.min, limits.max, N, dtype, endpoint=True)
        values >>= random.integers(0, limits.bits, N).astype(dtype) * (ID % 2).astype(dtype)
        special = [0, 1, limits.min, limits.max, limits.max - 1]
    else:
        limits = np.finfo(dtype)
        values = (random.normal(size=N) * 2.0 ** random.integers(-6, 11, N)).astype(dtype)
        special = [0, 2.5, -3.5, limits.max, limits.tiny / 4, -limits.tiny * 3]
    values[: len(special)] = random.permutation(np.array(special, dtype))
    return values


def expressions(name, inputs, output, table, extension="", ulps=0):
    """A case from a table of OpenCL expressions in a, b and c, each with its meaning in Python.

    Integers are given to Python as unbounded ones, and its results wrap. Floats are NumPy's."""
    body = "".join(f"out[{row * N} + ID] = {text};\n" for row, text in enumerate(table))
    source = f"""kernel void {name}(global {inputs} *in, global {output} *out) {{
        {inputs} a = in[ID], b = in[{N} + ID], c = in[{2 * N} + ID];\n{body}}}"""

    def check(run):
        values = np.array([numbers(inputs, seed) for seed in range(3)])
        results = np.zeros((len(table), N), TYPES[output])
        run(values, results)
        rows = values.T.tolist() if values.dtype.kind in "iu" else values.T
        for (text, meaning), result in zip(table.items(), results, strict=True):
            expected = [meaning(*row) for row in rows]
            if result.dtype.kind in "iu":
                expected = np.array([int(value) % 2**64 for value in expected], np.uint64)
            expected = np.array(expected).astype(result.dtype)
            if ulps:
                limits = np.finfo(result.dtype)
                assert_allclose(result, expected, ulps * limits.eps, limits.tiny, err_msg=text)
            else:
                assert_array_equal(result, expected, err_msg=text)

    CASES[name] = Case(source, check, extension)


# ---- Integers ----


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def clamped(value, type_name):
    limits = np.iinfo(TYPES[type_name])
    return min(max(value, limits.min), limits.max)


def integer_table(name):
    bits = np.iinfo(TYPES[name]).bits
    mask = 2**bits - 1
    # Signed overflow is undefined, so sums and products are made unsigned.
    wide = "ulong" if bits == 64 else "uint"
    return {
        f"({wide})a + b - c": lambda a, b, c: a + b - c,
        f"({wide})a * b + c": lambda a, b, c: a * b + c,
        "a / (b & ~3 | 2)": lambda a, b, c: quotient(a, b & ~3 | 2),
        "a % (b & ~3 | 2)": lambda a, b, c: a - quotient(a, b & ~3 | 2) * (b & ~3 | 2),
        "a / 7": lambda a, b, c: quotient(a, 7),
        f"a >> (b & {bits - 1})": lambda a, b, c: a >> b % bits,
        f"({wide})a << (b & {bits - 1})": lambda a, b, c: a << b % bits,
        "a < b ? a ^ c : ~a & c": lambda a, b, c: a ^ c if a < b else ~a & c,
        "max(min(a, b), c)": lambda a, b, c: max(min(a, b), c),
        "mul_hi(a, b)": lambda a, b, c: a * b >> bits,
        "add_sat(a, b)": lambda a, b, c: clamped(a + b, name),
        "sub_sat(a, b)": lambda a, b, c: clamped(a - b, name),
        "rhadd(a, b)": lambda a, b, c: a + b + 1 >> 1,
        "abs_diff(a, b)": lambda a, b, c: abs(a - b),
        "clz(a)": lambda a, b, c: bits - (a & mask).bit_length(),
        "popcount(a)": lambda a, b, c: (a & mask).bit_count(),
        "rotate(a, b)": lambda a, b, c: a << b % bits | (a & mask) >> bits - b % bits,
        "convert_char_sat(a)": lambda a, b, c: clamped(a, "char"),
    }


for type_name in ("char", "ushort", "int", "uint", "long", "ulong"):
    expressions(f"{type_name}_arithmetic", type_name, type_name, integer_table(type_name))


# ---- Floats ----


def rounded(exact, dtype, direction):
    """Rounds a Fraction up (1), down (-1) or to the nearest float (0)."""
    if abs(exact) > Fraction(float(np.finfo(dtype).max)):
        sign = 1 if exact > 0 else -1
        return sign * (np.finfo(dtype).max if direction == -sign else dtype(np.inf))
    near = dtype(float(exact))
    if (exact - Fraction(float(near))) * direction > 0:
        return np.nextafter(near, dtype(direction * np.inf))
    return near


def fused(a, b, c):
    exact = Fraction(float(a)) * Fraction(float(b)) + Fraction(float(c))
    largest = Fraction(float(np.finfo(a.dtype).max))
    # Just above the largest number is still nearer to it than to infinity.
    if 0 < abs(exact) - largest < largest * Fraction(float(np.finfo(a.dtype).eps)) / 4:
        exact = largest if exact > 0 else -largest
    return rounded(exact, a.dtype.type, 0)


EXACT = {
    "a + b": lambda a, b, c: a + b,
    "-a * fabs(b)": lambda a, b, c: -a * abs(b),
    "fma(a, b, c)": fused,
    "fmin(a, b)": lambda a, b, c: min(a, b),
    "a < b ? floor(c) : ceil(c)": lambda a, b, c: np.floor(c) if a < b else np.ceil(c),
    "rint(a)": lambda a, b, c: np.rint(a),
    "trunc(a)": lambda a, b, c: np.trunc(a),
    "copysign(a, b)": lambda a, b, c: np.copysign(a, b),
}
MATH = {
    "a / b": lambda a, b, c: float(a) / np.float64(b),
    "sqrt(a)": lambda a, b, c: np.sqrt(float(a)),
    "exp(a)": lambda a, b, c: np.exp(float(a)),
    "log(a)": lambda a, b, c: np.log(float(a)),
    "sin(a)": lambda a, b, c: np.sin(float(a)),
    "atan(a)": lambda a, b, c: np.arctan(float(a)),
}
for type_name, needs in (("half", "cl_khr_fp16"), ("float", ""), ("double", "cl_khr_fp64")):
    expressions(f"{type_name}_arithmetic", type_name, type_name, EXACT, needs)
    expressions(f"{type_name}_math", type_name, type_name, MATH, needs, ulps=5)

for type_name, needs in (("float", ""), ("double", "cl_khr_fp64")):
    table = {
        "convert_int_sat(a)": lambda a, b, c: clamped(int(a), "int"),
        "convert_int_sat_rte(a)": lambda a, b, c: clamped(round(float(a)), "int"),
        "convert_short_sat_rtp(a)": lambda a, b, c: clamped(math.ceil(a), "short"),
        "convert_uchar_sat_rtn(a)": lambda a, b, c: clamped(math.floor(a), "uchar"),
        "convert_long_sat(a)": lambda a, b, c: clamped(int(a), "long"),
    }
    expressions(f"{type_name}_to_integer", type_name, "long", table, needs)

for type_name, needs in (("int", ""), ("ulong", ""), ("double", "cl_khr_fp64")):
    table = {
        "convert_float_rtp(a)": lambda a, b, c: rounded(Fraction(a), np.float32, 1),
        "convert_float_rtn(a)": lambda a, b, c: rounded(Fraction(a), np.float32, -1),
        "convert_float_rtz(a)": lambda a, b, c: rounded(Fraction(a), np.float32, (a < 0) * 2 - 1),
        "convert_float(a)": lambda a, b, c: rounded(Fraction(a), np.float32, 0),
    }
    expressions(f"{type_name}_to_float", type_name, "float", table, needs)


# ---- Branches and calls ----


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


# ---- Memory ----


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


# ---- Sub-groups, at each SIMD width ----


def sub_groups(width):
    source = f"""__attribute__((intel_reqd_sub_group_size({width})))
    kernel void sub_groups_{width}(global uint *in, global uint *out) {{
        uint x = in[ID], lane = get_sub_group_local_id(), first = ID - lane;
        out[ID] = intel_sub_group_shuffle(x, (lane * 3 + 1) % {width});
        out[{N} + ID] = sub_group_broadcast(x, 2);
        out[{2 * N} + ID] = sub_group_reduce_add(x);
        out[{3 * N} + ID] = sub_group_scan_inclusive_max(x);
        out[{4 * N} + ID] = sub_group_scan_exclusive_add(x);
        out[{5 * N} + ID] = !!sub_group_any(x % 16 == 3) + 2 * !!sub_group_all(x % 16 != 5);
        out[{6 * N} + ID] = intel_sub_group_shuffle_down(x, ~x, 3u);
    #if {width} < 32
        intel_sub_group_block_write(out + {7 * N} + first, intel_sub_group_block_read(in + first));
    #else
        out[{7 * N} + ID] = x; /* IGC has no block access at this width on most devices. */
    #endif
    }}"""

    def check(run):
        values, out = numbers("uint", 2), np.zeros((8, N // width, width), np.uint32)
        run(values, out, group=(N,))
        x = values.reshape(-1, width)
        votes = (x % 16 == 3).any(axis=1) + 2 * (x % 16 != 5).all(axis=1)
        expected = [
            x[:, (np.arange(width) * 3 + 1) % width],
            x[:, 2:3],
            x.sum(axis=1, dtype=np.uint32, keepdims=True),
            np.maximum.accumulate(x, axis=1),
            x.cumsum(axis=1, dtype=np.uint32) - x,
            votes[:, None],
            np.hstack([x, ~x])[:, 3 : width + 3],
            x,
        ]
        assert_array_equal(out, np.broadcast_arrays(*expected))

    CASES[f"sub_groups_{width}"] = Case(source, check, f"sub_group_size_{width}")


for width in (8, 16, 32):
    sub_groups(width)


# ---- Running them ----


def launcher(cl, queue, kernel):
    def argument(value):
        if isinstance(value, np.ndarray):
            return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=value)
        return cl.LocalMemory(value.size) if isinstance(value, Local) else value

    def run(*values, size=(N,), group=(GROUP,), offset=None):
        arguments = [argument(value) for value in values]
        kernel(queue, size, group, *arguments, global_offset=offset).wait()
        for value, buffer in zip(values, arguments, strict=True):
            if isinstance(value, np.ndarray):
                cl.enqueue_copy(queue, value, buffer)

    return run


def features(device):
    found = {"", *device.extensions.split()}
    if "cl_intel_required_subgroup_size" in found:
        # CL_DEVICE_SUB_GROUP_SIZES_INTEL is not known to PyOpenCL.
        widths = (16, 32) if "pvc" in device.name or "bmg" in device.name else (8, 16, 32)
        found.update(f"sub_group_size_{width}" for width in widths)
    return found


def main(options, *names):
    import pyopencl as cl

    np.seterr(all="ignore")
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    results = dict.fromkeys(names or CASES, "unsupported")
    present = features(context.devices[0])
    if "-cl-opt-disable" in options:
        # IGC 1 then makes 16-wide code, but describes it as 32 wide.
        present.discard("sub_group_size_32")
    cases = {name: CASES[name] for name in results if CASES[name].extension in present}
    source = PRELUDE + "\n".join(case.source for case in cases.values())
    program = cl.Program(context, source).build(options, cache_dir=False)
    for name, (_, check, _) in cases.items():
        try:
            check(launcher(cl, queue, cl.Kernel(program, name)))
            results[name] = "ok"
        except (AssertionError, cl.Error) as error:
            results[name] = str(error)
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
