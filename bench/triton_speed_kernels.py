"""The kernels of triton_speed.py. Prints the elapsed and the CPU seconds of each, as JSON."""

import ctypes
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import triton
import triton.language as tl

Case = tuple[Callable[[], Any], Any, Any]


@triton.jit
def add_kernel(
    x: tl.tensor, y: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr
) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, mask=i < n) + tl.load(y + i, mask=i < n), mask=i < n)


@triton.jit
def softmax_kernel(x: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    start, i = tl.program_id(0) * n, tl.arange(0, BLOCK)
    row = tl.load(x + start + i, mask=i < n, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + start + i, powers / tl.sum(powers, axis=0), mask=i < n)


@triton.jit
def matmul_kernel(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, n: tl.tensor, TILE: tl.constexpr, STEP: tl.constexpr
) -> None:
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), dtype=tl.float32)
    for k in range(0, n, STEP):
        inner = k + tl.arange(0, STEP)
        left = tl.load(a + rows[:, None] * n + inner[None, :])
        right = tl.load(b + inner[:, None] * n + columns[None, :])
        total = tl.dot(left, right, total)
    tl.store(c + rows[:, None] * n + columns[None, :], total)


def add(n: int = 2**22) -> Case:
    x, y, out = torch.rand(n), torch.rand(n), torch.empty(n)
    return lambda: add_kernel[(triton.cdiv(n, 1024),)](x, y, out, n, BLOCK=1024), out, x + y


def tiny() -> Case:
    """What a launch costs whatever it does."""
    return add(16)


def softmax() -> Case:
    x, out = torch.randn(2048, 1024), torch.empty(2048, 1024)
    return lambda: softmax_kernel[(2048,)](x, out, 1024, BLOCK=1024), out, torch.softmax(x, 1)


def matmul(tile: int = 128, step: int = 64, warps: int = 16) -> Case:
    (a, b), c = torch.randint(-4, 5, (2, 1024, 1024)).half(), torch.empty(1024, 1024)
    product = a.float() @ b.float()
    launch = matmul_kernel[(1024 // tile, 1024 // tile)]
    return lambda: launch(a, b, c, 1024, tile, step, num_warps=warps), c, product


def tiles64() -> Case:
    """These fit the GPU's registers, and give the interpreter eight times as many steps."""
    return matmul(64, 32, 4)


def cpu_seconds() -> float:
    """Of this process, and of its ancestors that are igcdbg."""
    total, pid, clock = time.process_time(), os.getppid(), ctypes.c_int()
    while Path(f"/proc/{pid}/comm").read_text() == "igcdbg\n":
        ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
        total += time.clock_gettime(clock.value)
        pid = int(Path(f"/proc/{pid}/stat").read_text().split()[3])
    return total


def measure(name: str) -> list[float]:
    launch, out, expected = globals()[name]()
    times: list[tuple[float, float]] = []
    while len(times) < 2 or len(times) < 50 and sum(each[0] for each in times[1:]) < 2:
        out.zero_()
        cpu_start, start = cpu_seconds(), time.perf_counter()
        launch()
        times.append((time.perf_counter() - start, cpu_seconds() - cpu_start))
        torch.testing.assert_close(out, expected)
    return [min(column) for column in zip(*times, strict=True)]


torch.set_num_threads(1)
print(json.dumps({name: measure(name) for name in sys.argv[1:]}))
