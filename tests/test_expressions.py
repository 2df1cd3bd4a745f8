"""The evaluator against CPython and NumPy, on generated expressions. The answers are NumPy 1's."""

import os

import numpy as np
import pytest
from expression_cases import Generator
from tools import BUILD, run

pytestmark = pytest.mark.smoke

ORACLE = BUILD / "tests/unit/expression-oracle"
SEED = int(os.environ.get("IGCDBG_TEST_SEED", "1"))


def ask(lines):
    result = run(ORACLE, input="".join(f"{line}\n" for line in lines))
    assert (result.returncode, result.stderr) == (0, "")
    return [line.split("\t") for line in result.stdout.splitlines()]


def printed(value):
    return np.array2string(value, separator=", ") if isinstance(value, np.ndarray) else str(value)


def comparable(array):
    """Its bytes, with one NaN for all."""
    if array.dtype.kind == "c":
        return comparable(array.real) + comparable(array.imag)
    return (
        np.where(np.isnan(array), np.nan, array) if array.dtype.kind == "f" else array
    ).tobytes()


def is_close(found, wanted):
    if wanted.dtype.kind in "biu":
        return np.array_equal(found, wanted)
    finite = np.abs(wanted[np.isfinite(wanted)])
    # A sum of terms that cancel has the error of its terms.
    scale = max(finite.max(initial=0), 1 if wanted.dtype.itemsize > 2 else 4)
    tolerance = 64 * float(np.finfo(wanted.dtype).eps) * float(scale)
    return all(
        np.allclose(part(found).astype(float), part(wanted), 0, tolerance, equal_nan=True)
        for part in (np.real, np.imag)
    )


def difference(wanted, is_exact, answer):
    """What is wrong with an answer, or None."""
    if isinstance(wanted, Exception):
        name = next(kind.__name__ for kind in type(wanted).__mro__ if "UFunc" not in kind.__name__)
        return None if answer[1].startswith(f"{name}: ") else repr(wanted)
    if answer[0] == "error":
        return printed(wanted)
    _, dtype, shape, elements, text = answer
    text = text.replace("|", "\n")
    if not isinstance(wanted, np.ndarray | np.generic | int | float | complex) or not dtype:
        return None if text == printed(wanted) else printed(wanted)
    array = np.asarray(wanted)
    if (dtype, tuple(map(int, shape.split()))) != (array.dtype.name, array.shape):
        return f"{array.dtype} {array.shape}"
    found = np.frombuffer(bytes.fromhex(elements), dtype).reshape(array.shape)
    if comparable(found) == comparable(array):
        return None if text == printed(wanted) else printed(wanted)
    if is_exact or not is_close(found, array):
        return f"the values {array.tolist()}"
    # The last digits differ, so the text is checked on the values that it stands for.
    own = found if found.ndim else type(wanted)(found[()])
    return None if text == printed(own) else printed(own)


def check(cases, answers):
    wrong = [
        f"{text}\n  gives {answer[1][:80]} {answer[-1][:300]}\n  wants {problem[:300]}"
        for (text, is_exact, wanted), answer in zip(cases, answers, strict=True)
        if (problem := difference(wanted, is_exact, answer))
    ]
    assert not wrong, f"{len(wrong)} differ:\n" + "\n".join(sorted(wrong, key=len)[:40])


def test_ten_thousand_expressions():
    """The oracle also checks each as a condition, in eight lanes with different scalars."""
    generator = Generator(SEED)
    cases = [generator.case() for _ in range(10_000)]
    errors = sum(isinstance(wanted, Exception) for _, _, wanted in cases)
    assert 500 < errors < 2000
    check(cases, ask(generator.definitions + [f"python {text}" for text, _, _ in cases]))


# What the generator does not come upon.
CORNERS = """
    np.uint64(2**64 - 1) < 2**64; np.uint64([2**64 - 1, 3]) == 2**64; np.float64(1e30) == 10**30
    np.uint64(2**64 - 1) * 3 % 2**64; np.uint64(2**63) % 2**64; np.int8(3) - 2**70
    (2**64 + 2049) / 2; -(3**70) / 7**20; 1 / 3**79; 0 / -(2**60)
    np.array([2**63 + 1, 1], dtype=np.uint64); np.uint64([2**64 - 1, 1]); np.array([2**70], float)
    np.array([np.nan], dtype=int); np.array([1j], dtype=float); np.dot(2, np.float32([0.1]))
    np.float32(1).dtype == 'f4'; np.float32(1).dtype == 'single'; np.float32(1).dtype != 'f'
    np.dtype('<u2'), np.dtype('?'), np.dtype(float), np.dtype(np.intc), np.dtype('c8').kind
    s_int64 in range(-10**20, 10**20); 10**9 + 1 in range(1, 10**10, 10); 4 in range(9, 0, -2)
    len(range(10**10, 0, -3)); list(range(2**64, 2**64 + 3)); list(range(3, 3)); 2.0 in range(3)
    round(0.125, ndigits=2); round(2.5, None); round(1.7e308, -308); float('0x10'); float(' 1 ')
    np.arange(-2**63, 2**63 - 1, 2**62); np.arange(2**63, 2**63 + 3); np.arange(np.nan)
    np.arange(0, 2, 0.5, dtype=int); np.arange(0, 1, 0.1, dtype=np.float32)
    np.transpose(np.eye(2, 3), axes=(1, 0)); np.clip([1, 5], a_min=2, a_max=3); np.eye(2).item(1, 1)
    np.unique([np.nan, 1, np.nan]); np.float32(1).view(np.uint32); np.trace(np.eye(3, k=1), 1)
    math.hypot(1, 2, 2); math.isclose(1, 1, rel_tol=-1); hex(-255), bin(np.uint8(5)), hex(0)
    type(1) == int; type(np.float32(1)); type(np.eye(1)); type(()) == type([]); np.iinfo('f4')
    np.finfo(np.float32).eps; np.finfo('f2').max; np.finfo(float).tiny; np.finfo(np.complex64).min
    np.iinfo(np.int8).min; np.iinfo(np.uint64).max; hex(1.0)
"""


def test_corners():
    generator = Generator(SEED)
    texts = [text.strip() for line in CORNERS.strip().splitlines() for text in line.split(";")]
    cases = [(text, True, generator.answer(text)) for text in texts]
    check(cases, ask(generator.definitions + [f"python {text}" for text in texts]))


def test_assignments():
    generator = Generator(SEED)
    cases = [(text, True, wanted) for text, wanted in (generator.assignment() for _ in range(500))]
    check(cases, ask(generator.definitions + [f"assign {text}" for text, _, _ in cases]))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_floats_of_every_magnitude_print_their_shortest_digits(dtype):
    """Powers of two and their neighbours, where the gap between floats changes."""
    info = np.finfo(dtype)
    exponents = np.arange(info.minexp - info.nmant, info.maxexp)
    powers = np.ldexp(np.ones(1, dtype), exponents[:: 1 + len(exponents) // 1000]).astype(dtype)
    values = np.concatenate(
        [powers, np.nextafter(powers, info.max), np.nextafter(powers, info.min)]
    )
    definition = f"array a {dtype} C 0 1 {values.size} {values.itemsize} {values.tobytes().hex()}"
    cases = [(f"a[{i}]", True, value) for i, value in enumerate(values)]
    cases += [(f"a[{i}:{i + 2}]", True, values[i : i + 2]) for i in range(0, len(values), 5)]
    check(cases, ask([definition] + [f"python {text}" for text, _, _ in cases]))
