"""Operations across a sub-group, at each SIMD width, and across a work-group."""

import numpy as np
from kernels.cases import (
    CASES,
    GROUP,
    ID,
    TYPES,
    VERSION_3,
    Case,
    N,
    case,
    numbers,
)
from numpy.testing import assert_array_equal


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


def collectives(name, extension=""):
    source = f"""__attribute__((intel_reqd_sub_group_size(16)))
    kernel void {name}_collectives(global {name} *in, global {name} *out) {{
        {name} x = in[ID];
        out[ID] = sub_group_reduce_max(x);
        out[{N} + ID] = sub_group_scan_inclusive_add(x);
        out[{2 * N} + ID] = sub_group_shuffle_xor(x, 5);
        out[{3 * N} + ID] = sub_group_clustered_reduce_add(x, 4);
        if (ID % 2) out[{4 * N} + ID] = sub_group_non_uniform_reduce_min(x);
    }}"""

    def check(run):
        values = np.random.default_rng(0).integers(-7, 8, N).astype(TYPES[name])
        values *= 2**33 + 1 if name == "long" else 1
        out = np.zeros((5, N // 16, 16), values.dtype)
        run(values, out)
        x, lane = values.reshape(-1, 16), np.arange(16)
        expected = [
            x.max(axis=1, keepdims=True),
            x.cumsum(axis=1),
            x[:, lane ^ 5],
            x.reshape(-1, 4, 4).sum(axis=2).repeat(4, axis=1),
            x[:, 1::2].min(axis=1, keepdims=True) * (lane % 2),
        ]
        assert_array_equal(out, np.broadcast_arrays(*expected))

    CASES[f"{name}_collectives"] = Case(source, check, extension, VERSION_3)


for name in ("char", "short", "long", "float"):
    collectives(name)
collectives("half", "cl_khr_fp16")
collectives("double", "cl_khr_fp64")


@case(
    f"""__attribute__((intel_reqd_sub_group_size(16)))
kernel void votes(global int *out) {{
    out[ID] = work_group_scan_inclusive_add(ID) + 10000 * work_group_broadcast(ID, 17);
    if (ID % 3 == 0) return;
    out[{N} + ID] = sub_group_ballot(ID % 2).x + (!!sub_group_elect() << 16);
}}""",
    options=VERSION_3,
)
def votes(run):
    out = np.zeros((2, N), np.int32)
    run(out)
    groups, present = ID.reshape(-1, GROUP), (ID % 3 != 0).reshape(-1, 16)
    assert_array_equal(out[0], (groups.cumsum(axis=1) + 10000 * groups[:, 17:18]).ravel())
    ballots = (present * (np.arange(16) % 2) << np.arange(16)).sum(axis=1, keepdims=True)
    assert_array_equal(
        out[1], ((ballots + ((present.cumsum(axis=1) == 1) << 16)) * present).ravel()
    )


@case("""#define SWAP(suffix, count, p, order) { int at = (ID & ~15) * count; \\
    intel_sub_group_block_write##suffix(p + at, intel_sub_group_block_read##suffix(p + at).order); }
__attribute__((intel_reqd_sub_group_size(16)))
kernel void blocks(global uchar *bytes, global ushort *words, global uint *dwords,
                   global ulong *longs) {
    SWAP(_uc4, 4, bytes, wzyx) SWAP(_us2, 2, words, yx)
    SWAP(8, 8, dwords, s76543210) SWAP(_ul2, 2, longs, yx)
}""")
def blocks(run):
    shapes = [(4, "uchar"), (2, "ushort"), (8, "uint"), (2, "ulong")]
    before = [np.hstack([numbers(name, k) for k in range(width)]) for width, name in shapes]
    after = [array.copy() for array in before]
    run(*after)
    for (width, _), old, new in zip(shapes, before, after, strict=True):
        assert_array_equal(new, old.reshape(-1, width, 16)[:, ::-1].ravel())
