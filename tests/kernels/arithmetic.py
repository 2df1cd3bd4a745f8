"""Integers and floats."""

import math
from fractions import Fraction

import numpy as np
from kernels.cases import (
    TYPES,
    VERSION_3,
    expressions,
)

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


# ---- Modes, halves and the math unit ----


def flushed(x):
    return x if abs(x) >= np.finfo(x.dtype).tiny else x * 0


FLUSHED = {
    "a * 0.25f": lambda a, b, c: flushed(flushed(a) * np.float32(0.25)),
    "a + b": lambda a, b, c: flushed(flushed(a) + flushed(b)),
}
expressions("flushed_denormals", "float", "float", FLUSHED, options="-cl-denorms-are-zero")

NATIVE = {
    "native_exp2(a / 64)": lambda a, b, c: np.exp2(float(a / np.float32(64))),
    "native_log2(fabs(a) + 2)": lambda a, b, c: np.log2(float(abs(a) + np.float32(2))),
    "native_rsqrt(fabs(a) + 1)": lambda a, b, c: float(abs(a) + np.float32(1)) ** -0.5,
    "native_cos(fmin(fabs(a), 1))": lambda a, b, c: np.cos(min(abs(float(a)), 1)),
    "native_powr(fmin(fabs(a), 3), 0.5f)": lambda a, b, c: min(abs(float(a)), 3) ** 0.5,
    "clamp(a, 0.0f, 1.0f)": lambda a, b, c: min(max(a, 0), 1),
}
expressions("native_math", "float", "float", NATIVE, ulps=5)

TO_HALF = {
    "convert_half_rtp(a)": lambda a, b, c: rounded(Fraction(float(a)), np.float16, 1),
    "convert_half_rtn(a)": lambda a, b, c: rounded(Fraction(float(a)), np.float16, -1),
    "convert_half_rtz(a)": lambda a, b, c: rounded(Fraction(float(a)), np.float16, (a < 0) * 2 - 1),
    "convert_half(a)": lambda a, b, c: np.float16(a),
    "(short)as_int(a)": lambda a, b, c: np.float16(a.view(np.int32).astype(np.int16)),
}
expressions("float_to_half", "float", "half", TO_HALF, "cl_khr_fp16")

BITS = {
    "ctz(a)": lambda a, b, c: ((a | 2**32) & -(a | 2**32)).bit_length() - 1,
    "bitselect(a, b, c)": lambda a, b, c: a & ~c | b & c,
    "mad_sat(a, b, c)": lambda a, b, c: clamped(a * b + c, "int"),
    "mad24(a >> 9, b >> 9, c)": lambda a, b, c: (a >> 9) * (b >> 9) + c,
    "hadd(a, b)": lambda a, b, c: a + b >> 1,
    "a >> 5 & 0x3ff": lambda a, b, c: a >> 5 & 0x3FF,
    "as_int(as_uchar4(a).wzyx)": lambda a, b, c: int.from_bytes((a % 2**32).to_bytes(4), "little"),
    "convert_ushort_sat(a)": lambda a, b, c: clamped(a, "ushort"),
}
expressions("bit_operations", "int", "int", BITS, options=VERSION_3)
