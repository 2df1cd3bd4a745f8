"""Writes a random OpenCL C kernel for a seed.

Its behaviour is defined and its arithmetic exact or correctly rounded, so every conforming device
must give the same bits, whatever order the work items run in.
"""

import random
from typing import NamedTuple

GROUP_SIZE = 24
# The 64-bit words that each work item reads and writes, and the counters that all of them share.
INPUTS, OUTPUTS, COUNTERS = 16, 24, 8

INTEGERS = {
    "char": 8,
    "uchar": 8,
    "short": 16,
    "ushort": 16,
    "int": 32,
    "uint": 32,
    "long": 64,
    "ulong": 64,
}
ROUNDINGS = ["", "_rte", "_rtz", "_rtp", "_rtn"]
PRELUDE = """\
#pragma OPENCL FP_CONTRACT OFF
#define APART __attribute__((noinline))
"""
LOCAL_SIZES = {"uchar": 1, "ushort": 2, "uint": 4, "ulong": 8, "uint4": 16, "ulong8": 64}


class Local(NamedTuple):
    """An array in local memory."""

    name: str
    kind: str
    length: int
    is_argument: bool
    is_used: bool

    def declaration(self) -> str:
        return f"local {self.kind} *{self.name}"


class Global(NamedTuple):
    name: str
    kind: str
    # "buffer", "sub-buffer", or "pointer" for one into shared memory.
    form: str
    # How many elements a pointer is past the first one that the kernel uses.
    shift: int

    def declaration(self) -> str:
        return f"global {self.kind} *{self.name}"


class Layout:
    """A kernel's parameters, in any order, and its own local arrays."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(f"layout {seed}")
        pick = self.random.choice
        self.locals = [Local("shared", "ulong", GROUP_SIZE, pick([False, True]), True)]
        for number in range(self.random.randint(0, 5)):
            kind, length = pick([*LOCAL_SIZES]), self.random.randint(1, 70)
            is_argument, is_used = self.random.random() < 0.65, self.random.random() < 0.75
            self.locals.append(Local(f"local{number}", kind, length, is_argument, is_used))
        self.globals = []
        for name, kind in ("in", "const ulong"), ("out", "ulong"), ("counters", "uint"):
            form = pick(["buffer", "sub-buffer", "pointer", "pointer"])
            shift = self.random.randrange(COUNTERS) if form == "pointer" else 0
            self.globals.append(Global(name, kind, form, shift))
        self.parameters: list[Local | Global] = [*self.globals]
        self.parameters += [array for array in self.locals if array.is_argument]
        self.random.shuffle(self.parameters)

    def opening(self) -> str:
        """All arrays are filled before any is read, so that an overlap shows."""
        parameters = ", ".join(parameter.declaration() for parameter in self.parameters)
        text = [f"kernel void k({parameters})\n{{\n"]
        text += [f"{each.name} -= {each.shift};\n" for each in self.globals if each.shift]
        for number, (name, kind, length, is_argument, is_used) in enumerate(self.locals):
            if not is_argument:
                text.append(f"local {kind} {name}[{length}];\n")
            if is_used and number > 0:
                text.append(
                    f"for (int i = get_local_id(0); i < {length}; i += {GROUP_SIZE})\n"
                    f"{name}[i] = ({kind})(in[i] + get_group_id(0) + {number});\n"
                )
        return "".join(text)

    def closing(self) -> str:
        """Each is read through a pointer into its middle."""
        text = ["barrier(CLK_LOCAL_MEM_FENCE);\n"]
        for number, (name, kind, length, _, is_used) in enumerate(self.locals[1:]):
            middle, part = self.random.randrange(length), ".s3" * kind[-1].isdigit()
            index = f"(int)(array[{number}] % {length}) - {middle}"
            text.append(f"array[{number}] ^= ({name} + {middle})[{index}]{part};\n" * is_used)
        return "".join(text)


class Generator:
    def __init__(self, seed: int, has_double: bool) -> None:
        self.random = random.Random(seed)
        self.layout = Layout(seed)
        self.floats = ["float", "double"] if has_double else ["float"]
        self.kinds = [*INTEGERS, "int", "uint", *self.floats, *self.floats]
        # Names with their types.
        self.variables: list[tuple[str, str]] = []
        self.functions: list[tuple[str, str, list[str]]] = []
        self.loops = 0

    def constant(self, kind: str) -> str:
        if kind in self.floats:
            number = self.random.randint(-999, 999) * 2.0 ** self.random.randint(-12, 12)
            return f"(({kind}){number.hex()}f)"
        value = self.random.getrandbits(self.random.choice([2, 4, 8, INTEGERS[kind]]))
        return f"(({kind}){value}UL)"

    def leaf(self, kind: str) -> str:
        name, its_kind = self.random.choice(self.variables)
        alike = [name for name, its_kind in self.variables if its_kind == kind]
        if self.random.random() < 0.15:
            return self.constant(kind)
        return self.random.choice(alike) if alike else self.convert(name, its_kind, kind)

    def convert(self, value: str, source: str, kind: str) -> str:
        rounding = self.random.choice(ROUNDINGS)
        if kind in self.floats:
            return f"convert_{kind}{rounding}({value})"
        if source in self.floats:
            return f"convert_{kind}_sat{rounding}({value})"
        return self.random.choice([f"convert_{kind}_sat({value})", f"(({kind}){value})"])

    def integer(self, kind: str, depth: int) -> str:
        a, b, c = (self.expression(kind, depth - 1) for _ in range(3))
        wide = "ulong" if INTEGERS[kind] == 64 else "uint"
        pick = self.random.choice
        two = "min max add_sat sub_sat hadd rhadd mul_hi rotate abs_diff".split()
        forms = [
            f"({wide}){a} {pick('+-*')} ({wide}){b}",
            f"({wide}){a} {pick('+-*')} ({wide}){b} + ({wide}){c}",
            f"{a} {pick('&|^')} {pick(['', '~'])}{b} {pick('&|^')} {c}",
            f"({wide}){a} << {b}",
            f"{a} >> {b}",
            f"{a} {pick('/%')} ({kind})({b} & ~1 | 2)",
            f"{a} {pick('/%')} {self.random.randint(2, 99)}",
            f"{pick(two)}({a}, {b})",
            f"{pick(['clz', 'popcount', 'abs'])}({a})",
            f"bitselect({a}, {b}, {c})",
            f"table[{a} & 15]",
            f"array[{a} & 7]",
        ]
        return f"(({kind})({pick(forms)}))"

    def floating(self, kind: str, depth: int) -> str:
        a, b, c = (self.expression(kind, depth - 1) for _ in range(3))
        pick = self.random.choice
        forms = [
            f"{a} {pick('+-*')} {b}",
            f"{a} {pick('+-*')} -{b}",
            f"fma({a}, {b}, {c})",
            f"{pick(['fmin', 'fmax'])}({a}, {b})",
            f"{pick(['fabs', 'floor', 'ceil', 'trunc', 'rint'])}({a})",
        ]
        if kind == "double":
            forms += [f"{a} / (fabs({b}) + 1)", f"sqrt(fabs({a}))"]
        return f"({pick(forms)})"

    def vector(self, kind: str, depth: int) -> str:
        a, b, c, d = (self.expression(kind, depth - 2) for _ in range(4))
        combine = self.random.choice(["fmax"] if kind in self.floats else ["add_sat", "min"])
        whole = f"{combine}(({kind}4)({a}, {b}, {c}, {d}), ({kind}4)({b}).wzyx)"
        mask = f"u{({'float': 'int', 'double': 'long'}.get(kind, kind)).removeprefix('u')}"
        return f"shuffle({whole}, ({mask}2)({self.leaf(mask)})).y"

    def condition(self, depth: int) -> str:
        kind = self.random.choice(self.kinds)
        a, b = self.expression(kind, depth), self.expression(kind, depth)
        test = f"{a} {self.random.choice(['<', '<=', '>', '>=', '!='])} {b}"
        if self.random.random() < 0.25:
            return f"({test} {self.random.choice(['&&', '||'])} {self.condition(depth - 1)})"
        return self.random.choice([f"({test})", f"({test})", f"({self.leaf('uint')} & 4)"])

    def expression(self, kind: str, depth: int) -> str:
        chance = self.random.random()
        if depth <= 0 or chance < 0.1:
            return self.leaf(kind)
        if chance < 0.28:
            source = self.random.choice(self.kinds)
            return self.convert(self.expression(source, depth - 1), source, kind)
        if chance < 0.36:
            a, b = self.expression(kind, depth - 1), self.expression(kind, depth - 1)
            return f"(({kind})({self.condition(depth - 2)} ? {a} : {b}))"
        if chance < 0.40:
            return self.vector(kind, depth)
        if chance < 0.48 and self.functions:
            name, result, parameters = self.random.choice(self.functions)
            arguments = ", ".join(self.leaf(parameter) for parameter in parameters)
            return self.convert(f"{name}(array, {arguments})", result, kind)
        return self.floating(kind, depth) if kind in self.floats else self.integer(kind, depth)

    def loop(self, depth: int) -> str:
        self.loops += 1
        i = f"i{self.loops}"
        leave = f"if {self.condition(0)} {self.random.choice(['break', 'continue'])};\n"
        body = self.block(depth - 1) + leave + self.block(depth - 1)
        return f"for (int {i} = {self.leaf('int')} & 7; {i} > 0; {i}--) {{\n{body}}}\n"

    def statement(self, depth: int) -> str:
        chance = self.random.random() if depth > 0 else 1
        if chance < 0.2:
            first, second = self.block(depth - 1), self.block(depth - 1)
            return f"if {self.condition(1)} {{\n{first}}} else {{\n{second}}}\n"
        if chance < 0.35:
            return self.loop(depth)
        if chance < 0.42:
            endings = [self.random.choice(["", "break;\n"]) for _ in range(3)]
            cases = [f"case {n}:\n{self.block(0)}{end}" for n, end in enumerate(endings)]
            return f"switch ({self.leaf('uint')} & 3) {{\n{''.join(cases)}}}\n"
        if chance < 0.5:
            return f"array[{self.leaf('uint')} & 7] = {self.expression('uint', 2)};\n"
        name, kind = self.random.choice(self.variables)
        value = self.expression(kind, self.random.randint(1, 3))
        # Mixing keeps a variable from settling on one value.
        return f"{name} {'+=' if kind in self.floats else '^='} {value};\n"

    def block(self, depth: int) -> str:
        return "".join(self.statement(depth) for _ in range(self.random.randint(1, 2)))

    def function(self) -> str:
        name, result = f"f{len(self.functions)}", self.random.choice(self.kinds)
        kinds = self.random.choices(self.kinds, k=3)
        self.variables = [(f"p{i}", kind) for i, kind in enumerate(kinds)]
        parameters = ", ".join(f"{kind} {name}" for name, kind in self.variables)
        # It has its own array, so the order of a caller's operands does not matter.
        start = "uint array[8];\nfor (int i = 0; i < 8; i++) array[i] = outer[i] + i;\n"
        early = f"if {self.condition(0)} return {self.leaf(result)};\n"
        body = f"{start}{self.block(1)}{early}return {self.expression(result, 2)};\n"
        self.functions.append((name, result, kinds))
        apart = self.random.choice(["", "APART "])
        return f"{apart}{result} {name}(const uint *outer, {parameters})\n{{\n{body}}}\n"

    def cooperation(self) -> str:
        """Work items meet: in local memory, or at a counter that only one operation touches."""
        if self.random.random() < 0.5:
            operation = self.random.randrange(6)
            name = ["add", "xor", "min", "max", "or", "sub"][operation]
            return f"atomic_{name}(counters + {operation}, {self.expression('uint', 1)});\n"
        name, kind = self.random.choice([pair for pair in self.variables if pair[1] in INTEGERS])
        return (
            f"shared[get_local_id(0)] = {self.expression('ulong', 1)};\n"
            "barrier(CLK_LOCAL_MEM_FENCE);\n"
            f"{name} ^= ({kind})shared[{self.leaf('uint')} % {GROUP_SIZE}];\n"
            "barrier(CLK_LOCAL_MEM_FENCE);\n"
        )

    def load(self, index: int, kind: str) -> str:
        # Every fourth is the same for all work items, which compilers treat in another way.
        word = f"in[{index}{'' if index % 4 == 0 else f' + id * {INPUTS}'}]"
        return f"({kind})(short){word} / 16" if kind in self.floats else f"({kind}){word}"

    def store(self, name: str, kind: str) -> str:
        if kind in INTEGERS:
            return name
        bits = "uint" if kind == "float" else "ulong"
        # The bits of a NaN are not defined, nor which zero fmin and fmax return.
        return f"isnan({name}) || {name} == 0 ? 0 : as_{bits}({name})"

    def program(self) -> str:
        table = ", ".join(str(self.random.getrandbits(31)) for _ in range(16))
        text = [PRELUDE, f"constant uint table[16] = {{{table}}};\n"]
        text += [self.function() for _ in range(self.random.randint(0, 2))]
        kinds = ["uint", "int", *self.random.choices(self.kinds, k=INPUTS - 2)]
        self.variables = [(f"v{i}", kind) for i, kind in enumerate(reversed(kinds))]
        text.append(
            f"{self.layout.opening()}size_t id = get_global_id(0);\nuint array[8];\n"
            f"for (int i = 0; i < 8; i++) array[i] = in[id * {INPUTS} + i] >> 32;\n"
            f"out += id * {OUTPUTS};\n"
        )
        for i, (name, kind) in enumerate(self.variables):
            text.append(f"{kind} {name} = {self.load(i, kind)};\n")
        for _ in range(10):
            text.append(self.cooperation() if self.random.random() < 0.2 else self.statement(2))
        text.append(self.layout.closing())
        for i, (name, kind) in enumerate(self.variables):
            text.append(f"out[{i}] = {self.store(name, kind)};\n")
        text.append(f"for (int i = 0; i < 8; i++) out[{INPUTS} + i] = array[i];\n}}\n")
        return "".join(text)


def generate(seed: int, has_double: bool) -> str:
    """Kernels with even seeds do without double on every device."""
    return Generator(seed, has_double and seed % 2 == 1).program()
