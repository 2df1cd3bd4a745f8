"""The evaluator's C meaning against each GDB, on generated expressions over the same variables."""

import random
import re

import numpy as np
import pytest
from test_expressions import SEED, ask
from tools import OTHER_GDBS, run

TYPES = {
    "bool": "_Bool",
    "int8": "signed char",
    "uint8": "unsigned char",
    "int16": "short",
    "uint16": "unsigned short",
    "int32": "int",
    "uint32": "unsigned int",
    "int64": "long",
    "uint64": "unsigned long",
    "float32": "float",
    "float64": "double",
}
DTYPES = {name: dtype for dtype, name in TYPES.items()} | {"char": "int8"}
VALUES = {"b": [1, 0], "i": [-7, 100], "u": [3, -56], "f": [0.1, -2.5e9]}
SCALARS = {
    f"{dtype}_{i}": np.array(value).astype(dtype)
    for dtype in TYPES
    for i, value in enumerate(VALUES[np.dtype(dtype).kind])
}
LITERALS = "0 1 2 5 31 017 0x80000000 5000000000 3u 2l 7UL 'a' 0.0 0.5 1e3 0.1f 0b11".split()
OPERATORS = "+ - * / % << >> & | ^ == != < <= > >= && || ,".split()
MEMBERS = [
    "a.data[2]",
    "*a.data",
    "a.shape[0]",
    "a.nitems",
    "*(a.data + 1)",
    "(&a.data[3] - a.data)",
]
ELEMENTS = np.array([1.5, -2, 0, 8], "float32")


def generate(chooser, depth):
    pick = chooser.choice
    if depth == 0 or chooser.random() < 0.15:
        return pick(pick([list(SCALARS), list(SCALARS), LITERALS, LITERALS + MEMBERS]))
    a, b, c = (generate(chooser, depth - 1) for _ in range(3))
    binary = f"{a} {pick(OPERATORS)} {b}"
    cast = pick(list(TYPES.values())[1:])
    return pick(
        [binary, binary, binary, f"({binary})", f"{pick('-+~!')} {a}", f"({cast}) {a}"]
        + [f"{a} ? {b} : {c}"]
    )


@pytest.fixture(scope="module")
def cases():
    chooser = random.Random(SEED)
    texts = [generate(chooser, chooser.randint(1, 3)) for _ in range(1500)]
    # The other lanes get other values, with which the oracle checks the text as a condition.
    others = np.array([0, 1, -1, 2, 33, 2**31, -(2**62)])
    lines = [
        f"scalar {name} {value.dtype} {value.tobytes().hex()}"
        + others.astype(value.dtype).tobytes().hex()
        for name, value in SCALARS.items()
    ]
    lines.append(f"array a float32 C 0 1 4 4 {ELEMENTS.tobytes().hex()}")
    return list(zip(texts, ask(lines + [f"c {text}" for text in texts]), strict=True))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("c") / "variables"
    lines = [
        f"{TYPES[value.dtype.name]} {name} = {+value.item()}{'u' * (value.dtype.kind == 'u')};"
        for name, value in SCALARS.items()
    ]
    lines += [
        f"float elements[] = {{{', '.join(map(str, ELEMENTS))}}};",
        "struct { long nitems; float *data; long shape[1]; } a = {4, elements, {4}};",
        "int main(void) {}",
    ]
    assert run("gcc", "-g", "-no-pie", "-xc", "-", "-o", path, input="\n".join(lines)).stderr == ""
    return path


def ask_gdb(gdb, program, texts):
    """For each text its dtype and its value, or None if GDB refuses it."""
    script = "".join(
        f"echo @\nset $v = ({text})\nwhatis $v\noutput $v * 1\nset $v = $void\n" for text in texts
    )
    output = run(gdb, "-q", "-nx", program, input=script).stdout.replace("(gdb) ", "")
    answers = [re.search(r"type = (.*)\n([-+.\w]*)", part) for part in output.split("@")[1:]]
    return [(DTYPES[found[1]], found[2]) if found[1] != "void" else None for found in answers]


def agrees(text, answer, wanted):
    if answer[1].startswith("NotImplementedError: only GDB"):
        return True
    if not wanted:
        # Only GDB refuses a shift by a bool.
        is_refused = answer[1].startswith(("Refused", "ZeroDivisionError", "SyntaxError"))
        return is_refused or bool(re.search(r"(<<|>>).*bool", text))
    if answer[0] == "error":
        # GDB does not look at the types in the branch that is not taken.
        return answer[1] == "Refused" and "?" in text
    if answer[1] != wanted[0]:
        return False
    found = np.frombuffer(bytes.fromhex(answer[3]), answer[1])
    number = float(wanted[1]) if found.dtype.kind == "f" else int(wanted[1])
    return np.array_equal(found, np.array([number], found.dtype), equal_nan=True)


@pytest.mark.parametrize(
    "gdb", ["gdb", *OTHER_GDBS], ids=lambda gdb: str(gdb).split("/bin")[0][-8:]
)
def test_c_means_what_gdb_makes_of_it(gdb, program, cases):
    wanted = ask_gdb(gdb, program, [text for text, _ in cases])
    wrong = [
        f"{text}: {answer[1]} {answer[-1]}, not {result}"
        for (text, answer), result in zip(cases, wanted, strict=True)
        if not agrees(text, answer, result)
    ]
    assert not wrong, f"{len(wrong)} differ:\n" + "\n".join(sorted(wrong, key=len)[:25])
    assert sum(answer[0] == "value" for _, answer in cases) > 0.7 * len(cases)
