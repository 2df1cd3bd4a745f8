"""How a kernel and the check of its results are declared."""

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
VERSION_3 = "-cl-std=CL3.0"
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
    options: str = ""


class Local(NamedTuple):
    size: int


CASES = {}


def case(source, extension="", options=""):
    """The check gets a function that launches the kernel of its name, on arrays, in place."""

    def register(check):
        CASES[check.__name__] = Case(source, check, extension, options)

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


def expressions(name, inputs, output, table, extension="", ulps=0, options=""):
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

    CASES[name] = Case(source, check, extension, options)
