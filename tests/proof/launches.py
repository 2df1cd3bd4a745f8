"""The inputs of the checker's kernels, and how a kernel is registered with them."""

import importlib.util
import sys
from pathlib import Path

import numpy as np

N = 20
FLOATS = (np.arange(N, dtype=np.float32) * 7 % 11 + 1) / np.float32(4)
OTHERS = FLOATS[::-1] + np.float32(10)
LONGS = (np.arange(N, dtype=np.int64) * 5 % 13 - 4) * 3_000_000_007
INTS = np.arange(N, dtype=np.int32) * 7 % 17 + 1
GRID = np.arange(24, dtype=np.float32).reshape(4, 6) + np.float32(0.5)
# The work items that are compared: both ends of each SIMD width, and some between.
ITEMS = (0, 1, 2, 3, 7, 8, 13, 15, 16, 19)
# Generated Python kernels have more work items, all compared, since only compiling them costs time.
WIDE = 32
WIDE_INTS = np.arange(WIDE, dtype=np.int32) * 7 % 31 - 6
WIDE_FLOATS = (np.arange(WIDE, dtype=np.float32) * 5 % 23 + 1) / np.float32(4)


def launch(*arguments, size=(N,), group=None):
    def register(kernel):
        registered[kernel.__name__] = (kernel, size, group, arguments)
        return kernel

    return register


registered = {}


def load(path):
    """By name: each kernel of a file, its global and local ranges, and its arguments."""
    registered.clear()
    spec = importlib.util.spec_from_file_location(Path(path).stem, path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return dict(registered)
