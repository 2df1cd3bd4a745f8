"""Usage: with_numpy.py CASE... Each case asserts its results."""

import collections
import sys
import threading

import numpy as np
import triton
import triton.language as tl
from kernels import add, copy_rows, gather, matmul


def ramp(*shape, dtype=np.float32):
    return np.arange(np.prod(shape), dtype=dtype).reshape(shape)


def refusal(kind, function):
    try:
        function()
    except kind as error:
        return str(error)
    raise AssertionError("it was not refused")


def plain():
    x, out = ramp(500), np.zeros(500, np.float32)
    add[lambda named: (triton.cdiv(named["x"].size, 256),)](
        x, x, out=out, n=np.int64(500), BLOCK=256
    )
    assert (out == 2 * x).all()


def views():
    whole, out = ramp(6, 20), np.zeros((4, 16), np.float32)
    for view in (
        whole[1:5, 3:13],
        whole[::-1, ::-2][:4],
        whole.T[2:6],
        np.broadcast_to(whole[0, :9], (4, 9)),
    ):
        steps = [stride // 4 for stride in view.strides]
        copy_rows[(4,)](view, out, *steps, 16, view.shape[1], BLOCK=16)
        assert (out[:, : view.shape[1]] == view).all()
    expected = whole.copy()
    expected[1:5, 3:13] = out[:, :10]
    copy_rows[(4,)](out, whole[1:5, 3:13], 16, 1, 20, 10, BLOCK=16)
    assert (whole == expected).all()


@triton.jit
def store_then_load(written, read, out):
    tl.store(written + 4, 77.0)
    tl.debug_barrier()
    tl.store(out, tl.load(read + 1))


def aliases():
    x = ramp(32)
    store_then_load[(1,)](x[1:9], x[4:], x[20:21])
    assert x[5] == x[20] == 77
    # The aligned one of two that overlap must stay so, for the kernel reads it in vectors.
    x, out = ramp(600), np.zeros(512, np.float32)
    add[(1,)](x[1:513], x[16:528], out, 512, BLOCK=512)
    assert (out == x[1:513] + x[16:528]).all()


Scaling = collections.namedtuple("Scaling", "factor bias")


@triton.jit
def from_tuples(pairs, scaling, nothing, out):
    i = tl.arange(0, 8)
    total = tl.load(pairs[0][0] + i) * pairs[0][1] + tl.load(pairs[1][0] + i) * pairs[1][1]
    tl.static_assert(nothing is None)
    tl.store(out + i, total * scaling.factor + tl.load(scaling.bias + i))


def tuples():
    x, y, out = ramp(8), ramp(8, dtype=np.int16), np.zeros(8)
    from_tuples[(1,)](((x, 1), (y, -3)), Scaling(0.5, x), None, out)
    assert (out == (x - 3 * y) * 0.5 + x).all()


@triton.jit
def keep(ints, floats, flag, small, large, huge, byte: tl.int8, single, rounded):
    tl.store(ints, flag)
    tl.store(ints + 1, small)
    tl.store(ints + 2, large)
    tl.store(ints + 3, huge)
    tl.store(ints + 4, byte)
    tl.store(floats, single)
    tl.store(floats + 1, rounded)


def numbers():
    ints, floats = np.zeros(5, np.int64), np.zeros(2)
    keep[(1,)](ints, floats, True, -7, -(2**40), 2**64 - 2, -5, 1e300, 0.1)
    assert ints.tolist() == [1, -7, -(2**40), -2, -5] and floats.tolist() == [
        np.inf,
        np.float32(0.1),
    ]


def nothing_to_do():
    empty, x = np.zeros(0, np.float32), ramp(500)
    add[(1,)](empty, empty, empty, 0, BLOCK=256)
    add[(0,)](x, x, x, 500, BLOCK=256)
    assert (x == ramp(500)).all()


@triton.jit
def through_number(address: tl.int64, x, where):
    tl.store(address.to(tl.pointer_type(tl.float32)) + 1, 5.0)
    tl.store(where, (x + 2).to(tl.int64))


@triton.jit
def distance(ends, out):
    begin = tl.load(ends)
    tl.store(begin.to(tl.pointer_type(tl.float32)), 0.0)
    tl.store(out, tl.load(ends + 1) - begin)


def addresses():
    rows, out = {"a": ramp(8), "b": ramp(24) * 2}, np.zeros((2, 8), np.float32)
    table = np.array([rows["a"].ctypes.data, rows["b"].ctypes.data + 64])
    before = table.copy()
    gather[(2,)](table, out, BLOCK=8)
    assert (out == [ramp(8), ramp(24)[16:] * 2]).all() and (table == before).all()
    assert (rows["a"] == -1).all() and (rows["b"][16:] == -1).all() and rows["b"][15] == 30
    where = np.zeros(1, np.int64)
    through_number[(1,)](rows["a"].ctypes.data, out, where)
    assert rows["a"][1] == 5 and where[0] == out.ctypes.data + 8
    ends = np.array([rows["b"].ctypes.data, rows["b"].ctypes.data + rows["b"].nbytes])
    before = ends.copy()
    distance[(1,)](ends, where)
    assert where[0] == 96 and (ends == before).all()


def threads():
    xs = [ramp(500) + number for number in range(4)]

    def double(x):
        for _ in range(5):
            add[(2,)](x, x, x, 500, BLOCK=256)

    workers = [threading.Thread(target=double, args=[x]) for x in xs]
    for action in threading.Thread.start, threading.Thread.join:
        list(map(action, workers))
    assert all((x == (ramp(500) + number) * 32).all() for number, x in enumerate(xs))


def hooks():
    seen = []
    hooked = triton.compiler.CompiledKernel
    hooked.launch_enter_hook = lambda about: seen.append(("in", about.get()["name"]))
    hooked.launch_exit_hook = lambda about: seen.append(("out", about.get()["name"]))
    plain()
    hooked.launch_enter_hook = hooked.launch_exit_hook = None
    assert seen == [("in", "add"), ("out", "add")]


def bad_arguments():
    x = ramp(500)

    def launch(out, grid=(2,)):
        return lambda: add[grid](x, x, out, 500, BLOCK=256)

    frozen = np.broadcast_to(x.copy(), 500)
    assert "wrote to out, which is a read-only array" in refusal(ValueError, launch(frozen))
    assert (frozen == x).all()
    assert "dtype >f4" in refusal(TypeError, launch(x.astype(">f4")))
    assert "(-1, 1, 1)" in refusal(ValueError, launch(x, (-1,)))
    assert "out must be" in refusal(TypeError, launch(triton.MockTensor(np.dtype("float32"))))


def dot():
    a, b = (np.random.default_rng(seed).integers(-4, 5, (32, 32)).astype("f2") for seed in (1, 2))
    c = np.zeros((32, 32), np.float32)
    matmul[(1,)](a, b, c, N=32)
    assert (c == a.astype(int) @ b.astype(int)).all()


def overrun():
    whole = np.zeros(1000, np.float32)
    add[(2,)](ramp(500), ramp(500), whole[8:507], 500, BLOCK=256)
    assert whole[506] == 996 and whole[507] == 0


@triton.jit(debug=True)
def talk(x):
    value = tl.load(x + tl.arange(0, 32))
    tl.device_print("value", value)
    tl.device_assert(value != 7, "seven is unlucky")


def talking():
    talk[(1,)](ramp(32, dtype=np.int32) + 100, num_warps=1)
    x = ramp(32, dtype=np.int32)
    assert "seven is unlucky" in refusal(RuntimeError, lambda: talk[(1,)](x, num_warps=1))


@triton.autotune(
    [triton.Config({"BLOCK": size}) for size in (16, 32)],
    key=[],
    reset_to_zero=["total"],
    restore_value=["x"],
)
@triton.heuristics({"STEP": lambda named: named["x"].max()})
@triton.jit
def sum_and_step(x, total, STEP: tl.constexpr, BLOCK: tl.constexpr):
    places = x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(total, tl.sum(tl.load(places)))
    tl.store(places, tl.load(places) + STEP)


def restored():
    x, total = ramp(64), np.full((), 5, np.float32)
    sum_and_step[lambda named: (64 // named["BLOCK"],)](x, total)
    assert total == 63 * 32 and (x == ramp(64) + 63).all()


def benchmarks():
    calls = []
    assert len(triton.testing.do_bench(lambda: calls.append("once"), quantiles=[0.5, 0.2])) == 2

    def report(sizes):
        return triton.testing.Benchmark(["n"], sizes, "kind", "ab", "AB", f"from {sizes[0]}", {})

    @triton.testing.perf_report([report([500, 600]), report([2**21])])
    def timed(n, kind):
        x = ramp(n)
        add[(triton.cdiv(n, 256),)](x, x, x, n, BLOCK=256)
        calls.append((n, kind))

    timed.run(print_data=True, show_plots=True)
    assert calls == ["once", (500, "a"), (500, "b")]


for case in sys.argv[1:]:
    globals()[case]()
    print(case, flush=True)
