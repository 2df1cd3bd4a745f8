"""Times the kernels of speed.cl on the one OpenCL device there is. speed.py runs this.

Usage: speed_kernels.py REPEATS NAME[:SCALE]...
Prints a JSON object with each kernel's shortest time in seconds. A wrong result is an error.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

RANDOM = np.random.default_rng(0)
GROUP, TILE = (256,), (16, 16)


class Problem(NamedTuple):
    size: tuple[int, ...]
    group: tuple[int, ...]
    inputs: list[Any]
    expected: Any


def streaming(scale: int) -> Problem:
    a, b = RANDOM.random((2, scale << 20), np.float32)
    return Problem(a.shape, GROUP, [a, b], a + 3 * b)


def matrix(scale: int) -> Problem:
    side = 16 * round(12 * scale ** (1 / 3))
    a, b = RANDOM.random((2, side, side), np.float32)
    return Problem(a.shape, TILE, [a, b], a @ b)


def divergent(scale: int) -> Problem:
    starts = RANDOM.integers(1, 100_000, scale << 16, np.uint32)
    n, steps = starts, np.zeros_like(starts)
    while (going := n != 1).any():
        n = np.where(going, np.where(n % 2, 3 * n + 1, n // 2), n)
        steps += going
    return Problem(starts.shape, GROUP, [starts], steps)


def atomics(scale: int) -> Problem:
    values = RANDOM.integers(0, 2**32, scale << 18, np.uint32)
    counts = np.bincount(values.view(np.uint8), minlength=256)
    return Problem(values.shape, GROUP, [values], counts.astype(np.uint32))


def transcendental(scale: int) -> Problem:
    x = 10 * RANDOM.random(scale << 19, np.float32)
    y = np.sin(x) * np.exp(-x) + np.log(1 + x) * np.cos(3 * x) + np.sqrt(x) + x**1.5
    return Problem(x.shape, GROUP, [x], y)


def stencil(scale: int) -> Problem:
    grid = RANDOM.random((scale << 9, 1 << 10), np.float32)
    out = np.zeros_like(grid)
    around = grid[1:-1, :-2] + grid[1:-1, 2:] + grid[:-2, 1:-1] + grid[2:, 1:-1]
    out[1:-1, 1:-1] = (grid[1:-1, 1:-1] + around) / 5
    return Problem(grid.shape[::-1], TILE, [grid], out)


PROBLEMS: dict[str, Callable[[int], Problem]] = {
    make.__name__: make for make in (streaming, matrix, divergent, atomics, transcendental, stencil)
}


def launch(queue: Any, kernel: Any, problem: Problem, inputs: list[Any], output: Any) -> float:
    result = np.zeros_like(problem.expected)
    cl.enqueue_copy(queue, output, result)
    start = time.perf_counter()
    kernel(queue, problem.size, problem.group, *inputs, output).wait()
    seconds = time.perf_counter() - start
    cl.enqueue_copy(queue, result, output)
    np.testing.assert_allclose(result, problem.expected, 1e-4 if result.dtype.kind == "f" else 0)
    return seconds


def main(repeats: str, *problems: str) -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    source = Path(__file__).with_name("speed.cl").read_text()
    program = cl.Program(context, source).build(cache_dir=False)
    results = {}
    for asked in problems:
        name, _, scale = asked.partition(":")
        problem, kernel = PROBLEMS[name](int(scale or 1)), cl.Kernel(program, name)
        inputs = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in problem.inputs]
        output = cl.Buffer(context, cl.mem_flags.READ_WRITE, problem.expected.nbytes)
        runs = [launch(queue, kernel, problem, inputs, output) for _ in range(int(repeats))]
        results[asked] = min(runs)
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
