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
