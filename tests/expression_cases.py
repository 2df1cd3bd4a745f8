"""Random variables, and random expressions over them with CPython's and NumPy's answers."""

import math
import random
import warnings

import numpy as np

LANES = 8
DTYPES = (
    "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 "
    "float16 float32 float64 complex64 complex128"
).split()
# Variables of these types count as Python's own numbers.
PYTHONS = {"bool", "int64", "float64", "complex128"}
SHAPES = [(4,), (4,), (3, 4), (3, 4), (4, 3), (2, 3, 4), (1, 4), (3, 1), (29,), (2, 1, 3, 2)]
RARE_SHAPES = [(0,), (3, 0), (1,), (1100,), (37, 31), (7, 11, 14), (9, 20)]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]
ARITHMETIC = ["+", "-", "*", "/", "//", "%", "&", "|", "^"]


def words(text):
    return text.split()


class Generator:
    """Each rule makes a text from earlier ones. It is exact unless the order or the library in
    which NumPy computes may change the last digits; only exact ones are built on."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.names = {"np": np, "math": math}
        self.definitions = []
        self.arrays, self.scalars = [], []
        for dtype in DTYPES:
            self.add_scalar(dtype)
            for layout in ["C", "F", "strided", "reversed", "transposed"]:
                self.add_array(dtype, layout, self.pick(SHAPES))
            self.add_array(dtype, self.pick(["C", "F", "strided"]), self.pick(RARE_SHAPES))
        self.variables = list(self.arrays)
        self.scalar_variables = list(self.scalars)

    def pick(self, choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def floats(self, count):
        values = self.numbers.normal(0, 4, count)
        style = self.pick(["short", "short", "long", "wide", "special"])
        if style == "wide":
            return values * 10.0 ** self.numbers.integers(-9, self.pick([0, 9, 30]), count)
        if style == "special":
            special = [np.nan, np.inf, -np.inf, 0.0, -0.0]
            rare = self.numbers.random(count) < 0.3
            return np.where(rare, self.numbers.choice(special, count), values.round(1))
        return (values * 4).round() / 4 if style == "short" else values

    def values(self, dtype, count):
        kind = np.dtype(dtype).kind
        if kind == "b":
            return self.numbers.random(count) < 0.5
        if kind in "iu":
            low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
            if self.chance(0.7):
                low, high = max(low, -9), 9
            return self.numbers.integers(low, high, count, dtype, endpoint=True)
        with np.errstate(over="ignore"):
            values = self.floats(count).astype(dtype)
            if kind == "c":
                values.imag = self.floats(count)
        return values

    def add_scalar(self, dtype):
        name, lanes = f"s_{dtype}", self.values(dtype, LANES)
        self.names[name] = lanes[0].item() if dtype in PYTHONS else lanes[0]
        self.definitions.append(f"scalar {name} {dtype} {lanes.tobytes().hex()}")
        self.scalars.append((name, self.names[name]))

    def add_array(self, dtype, layout, shape):
        name = f"a{len(self.arrays)}"
        room = [2 * size + 1 for size in shape] if layout == "strided" else shape
        memory = self.values(dtype, math.prod(room))
        array = memory.reshape(room, order="F" if layout == "F" else "C")
        if layout == "strided":
            array = array[(slice(1, None, 2),) * len(shape)]
        elif layout == "reversed":
            array = array[::-1]
        elif layout == "transposed":
            array = np.moveaxis(array, 0, -1)
        offset = array.ctypes.data - memory.ctypes.data if array.size else 0
        axes = " ".join(
            f"{size} {stride}" for size, stride in zip(array.shape, array.strides, strict=True)
        )
        order = layout if layout in "CF" else "A"
        self.definitions.append(
            f"array {name} {dtype} {order} {offset} {array.ndim} {axes} {memory.tobytes().hex()}"
        )
        self.names[name] = array
        self.arrays.append((name, array))

    # Operands, as a text and its value.

    def array(self, test=lambda value: True):
        while True:
            text, value = self.pick(self.variables if self.chance(0.6) else self.arrays)
            if test(value):
                return text, value

    def scalar(self, test=lambda value: True):
        while True:
            if self.chance(0.3):
                text = self.pick(
                    words("0 1 2 3 7 (-1) (-3) 100 200 300 (-129) 70000 0x80000000 True False")
                    + words("0.0 0.5 0.1 2.0 (-1.5) 1e-3 1e5 1e39 math.pi np.nan math.inf 2j")
                )
                value = eval(text, self.names)
            else:
                text, value = self.pick(self.scalar_variables if self.chance(0.3) else self.scalars)
            if test(value):
                return text, value

    def operand(self, test=lambda value: True):
        return self.array(test) if self.chance(0.5) else self.scalar(test)

    def partner(self, first, test=lambda value: True):
        """Mostly an operand that broadcasts with the first."""
        for _ in range(1 if self.chance(0.05) else 20):
            text, value = self.operand(test)
            pairs = zip(np.shape(first)[::-1], np.shape(value)[::-1], strict=False)
            if all(a == b or 1 in (a, b) for a, b in pairs):
                break
        return text, value

    def index(self, size):
        slack = self.chance(0.05) or size == 0
        return self.random.randrange(-size - 2 * slack, size + 2 * slack)

    def slice(self, size):
        parts = [str(self.index(size + 2)) if self.chance(0.5) else "" for _ in range(2)]
        steps = ["-1", "2", "-2", "3", ""] * 5 + ["0"]
        return ":".join(parts + [self.pick(steps)] * self.chance(0.4))

    def axis(self, value, tuples=True):
        if self.chance(0.4):
            return ""
        if tuples and value.ndim > 1 and self.chance(0.2):
            return f"axis={tuple(self.random.sample(range(value.ndim), 2))}"
        return f"axis={self.index(value.ndim)}" + ", keepdims=True" * (tuples and self.chance(0.2))

    def call(self, name, text, arguments=""):
        if self.chance(0.5):
            return f"{text}.{name}({arguments})"
        return f"np.{name}({text}{', ' * bool(arguments)}{arguments})"

    # Rules. Each gives a text, and whether it is exact.

    def rule_element(self):
        text, value = self.array()
        indices = [str(self.index(size)) for size in value.shape] + ["0"] * self.chance(0.02)
        if self.chance(0.4):
            indices[0] = self.pick(["s_int64", "s_int32 % 3", "s_uint8 // 4", "-s_int16"])
        return f"{text}[{self.pick([', ', ', ', '][']).join(indices)}]", True

    def index_part(self, size):
        kind = self.random.random()
        if kind < 0.45:
            return self.slice(size)
        if kind < 0.7:
            return str(self.index(size))
        if kind < 0.85:
            return str([self.index(size) for _ in range(self.pick([2, 2, 2, 1, 3]))])
        if kind < 0.9:
            return str([[self.index(size)] for _ in range(3)])
        return str([self.chance(0.5) for _ in range(min(size, 9) + self.chance(0.1))])

    def subscript(self, text, value):
        parts = [self.index_part(size) for size in value.shape]
        parts = parts[: self.random.randint(1, len(parts))]
        for extra in ["None", "...", "np.newaxis", "True"]:
            if self.chance(0.02 if extra == "True" else 0.1) and value.ndim < 5:
                parts.insert(self.random.randint(0, len(parts)), extra)
        return f"{text}[{', '.join(parts)}]"

    def rule_subscript(self):
        return self.subscript(*self.array()), True

    def rule_mask(self):
        text, _ = self.array()
        return f"{text}[{text} {self.pick(COMPARISONS)} {self.scalar(is_real)[0]}]", True

    def rule_attribute(self):
        text, value = self.array()
        name = self.pick(
            words("shape size ndim dtype T T real imag itemsize nbytes shape[-1] sise")
        )
        if text in self.names and value.size and self.chance(0.1):
            name = "strides"
        return f"{text}.{name}", True

    def rule_operator(self):
        a, first = self.operand()
        b, second = self.partner(first)
        operator = self.pick(ARITHMETIC + COMPARISONS)
        if "<" in operator or ">" in operator:
            # NumPy's scalars and arrays differ on how they order a complex NaN.
            operator = (
                operator
                if is_real(first) and is_real(second) or is_tame(first) and is_tame(second)
                else "!="
            )
        if type(first) is complex and isinstance(second, np.float64):
            a, b = b, a  # Else CPython takes NumPy's float for one of its own.
        is_exact = operator not in "*/" or (is_real(first) and is_real(second))
        return f"({a} {operator} {b})", is_exact

    def rule_shift_or_power(self):
        text, value = self.operand(is_tame)
        if self.chance(0.4):
            return f"({text} {self.pick(['<<', '>>'])} {self.pick([0, 1, 5, 9, 40, 70, -1])})", True
        exponent = self.pick([0, 1, 2, 3, -1, 0.5, 1.5, 3.0])
        return f"({text} ** {exponent})", is_integral(value) and exponent in (0, 1, 2)

    def rule_unary(self):
        text, value = self.operand()
        operator = self.pick(["-", "+", "~", "not ", "abs"])
        return f"({operator}({text}))", is_real(value) or operator != "abs"

    def rule_precedence(self):
        text = self.scalar(is_small_integer)[0]
        for _ in range(self.random.randint(2, 5)):
            operator = self.pick(ARITHMETIC + COMPARISONS + ["and", "or", "and not", "+ -", "* ~"])
            text += f" {operator} {self.scalar(is_small_integer)[0]}"
        return f"({self.pick(['', '-', 'not ', '-2 ** 2 + ', '2 ** -1 * '])}{text})", True

    def rule_logic(self):
        a, b, c = (self.scalar(is_real)[0] if self.chance(0.95) else self.array()[0] for _ in "abc")
        forms = [
            f"({a} if {b} else {c})",
            f"({a} and {b} or {c})",
            f"({a} {self.pick(COMPARISONS)} {b} {self.pick(COMPARISONS)} {c})",
            f"({a} {self.pick(['in', 'not in'])} (1, 0.5, -3, 7))",
            f"({self.scalar(is_real)[0]} in {self.array()[0]})",
            f"({self.scalar(is_small_integer)[0]} in range({self.index(4)}, 7))",
        ]
        return self.pick(forms), True

    def rule_sequence(self):
        a, b = self.scalar(is_plain)[0], self.scalar(is_plain)[0]
        text, value = self.array(lambda value: value.size < 30)
        forms = [
            f"({a}, {b})",
            f"({a},)",
            f"[{a}, {text}]",
            f"({a}, {b}, 1)[{self.pick([self.slice(3), self.index(3)])}]",
            f"(({a}, {b}) {self.pick(COMPARISONS)} ({a}, 1))",
            f"({text}.shape + (1,) * 2)",
            f"({text}.shape == {self.pick(SHAPES)})",
            f"({text}.dtype == np.{self.pick(DTYPES[1:])})",
            f"{text}.tolist()",
            f"np.array([{a}, {b}])",
            f"({text} + {[1, 2, 3, 4][: value.shape[-1]]})",
        ]
        return self.pick(forms), True

    def rule_builtin(self):
        text, value = self.array()
        a, b = self.scalar(is_real)[0], self.scalar(is_real)[0]
        forms = [
            f"len({self.operand()[0]})",
            f"{self.pick(words('min max sum any all'))}({text})",
            f"{self.pick(words('min max divmod'))}({a}, {b})",
            f"{self.pick(words('float bool complex'))}({a})",
            f"{self.pick(words('int round'))}({self.scalar(is_tame_real)[0]})",
            f"round({self.scalar(is_tame_real)[0]}, {self.pick([0, 1, 2, -1])})",
        ]
        return self.pick(forms), True

    def rule_reduction(self):
        name = self.pick(words("sum sum prod mean mean min max any all argmin argmax std var"))
        rounds = name in words("sum prod mean std var")
        text, value = self.array(is_tame if rounds else lambda value: True)
        text = self.call(name, text, self.axis(value, tuples=not name.startswith("arg")))
        if name in ("min", "max"):
            return text, is_integral(value)  # Of 0.0 and -0.0, either may be the smaller.
        return text, not rounds or (is_integral(value) and name in ("sum", "prod"))

    def rule_matmul(self):
        a, first = self.array(is_tame)
        for _ in range(30):
            b, second = self.array(is_tame)
            if second.shape[-min(2, second.ndim)] == first.shape[-1]:
                break
        return f"({a} @ {b})", np.result_type(first, second).kind in "biu"

    def rule_exact_ufunc(self):
        a, first = self.operand(is_real)
        if self.chance(0.6):
            names = (
                "abs sqrt floor ceil rint trunc sign square isnan isinf isfinite logical_not conj"
            )
            return f"np.{self.pick(words(names))}({a})", True
        name = self.pick(words("minimum maximum add fmod logical_and logical_or logical_xor mod"))
        return f"np.{name}({a}, {self.partner(first, is_real)[0]})", not name.endswith("mum")

    def rule_rounded_ufunc(self):
        a, first = self.operand(is_tame_real)
        if self.chance(0.2):
            name = self.pick(["arctan2", "hypot"])
            return f"np.{name}({a}, {self.partner(first, is_tame_real)[0]})", False
        names = "exp log log2 log10 log1p expm1 sin cos tanh arctan arcsin cbrt degrees"
        if self.chance(0.2):
            a, names = self.operand(is_tame)[0], "exp sqrt sin abs square"
        return f"np.{self.pick(words(names))}({a})", False

    def rule_math(self):
        a, b = self.scalar(is_real)[0], self.scalar(is_real)[0]
        name = self.pick(
            words(
                "sqrt exp log log2 log10 sin cos tan asin atanh cosh fabs erf isnan isinf isfinite"
            )
        )
        forms = [f"math.{name}({a})"] * 4 + [
            f"math.{self.pick(words('floor ceil'))}({self.scalar(is_tame_real)[0]})",
            f"math.{self.pick(words('pow fmod atan2 isclose log'))}({a}, {b})",
        ]
        return self.pick(forms), True

    def rule_shape(self):
        text, value = self.array()
        order = tuple(self.random.sample(range(value.ndim), value.ndim))
        forms = [
            self.call("ravel", text),
            self.call("reshape", text, self.pick(["-1", "(2, -1)", "(-1, 3)", "(2, 2)"])),
            self.call("transpose", text, str(order)),
            self.call("nonzero", text),
            f"np.{self.pick(words('flatnonzero argwhere count_nonzero shape size diff'))}({text})",
            f"np.arange({self.index(9)}, {self.index(9)}, {self.pick([1, 2, -3, 0.25])})",
        ]
        return self.pick(forms), True

    def rule_elements(self):
        text, value = self.array(is_real)
        tame = self.array(is_tame_real)[0]
        other = self.partner(value, is_real)[0]
        forms = [
            f"np.where({text} > 1, {text}, {other})",
            f"np.array_equal({text}, {self.pick([text, other])})",
            f"np.{self.pick(['isclose', 'allclose'])}({tame}, {tame} + {self.pick([0, 1e-9, 1])})",
            f"abs({tame}).astype(np.{self.pick(DTYPES[1:])})",
            self.call("cumsum", text, self.axis(value, tuples=False)),
            self.call("round", self.array(is_tame_float)[0], str(self.pick([0, 1, 2]))),
        ]
        if self.chance(0.3):
            forms = [f"np.sort({text})", self.call("clip", tame, "1, 2.5"), f"np.nansum({tame})"]
            return self.pick(forms + [f"np.linalg.norm({tame})"]), False
        return self.pick(forms), True

    def rule_rearrangement(self):
        text, value = self.array()
        other = self.array(lambda other: other.shape[1:] == value.shape[1:])[0]
        axis, offset = self.axis(value, tuples=False), self.index(4)
        matrix = self.array(lambda value: value.ndim == 2)[0]
        forms = [
            self.call("squeeze", text),
            self.call("ravel", text, "order='F'"),
            f"{text}.flatten('{self.pick('CF')}')",
            f"{text}.reshape({self.pick(['-1', '2, -1', '-1, 3'])}, order='F')",
            f"{text}.item({self.index(value.size)})",
            f"np.flip({text}, {axis})",
            f"np.stack([{text}, {self.pick([text, other])}], {axis})",
            f"np.concatenate(({text}, {other}, {text}), {self.pick([axis, axis, 'axis=None'])})",
            self.call("diagonal", matrix, str(offset)),
            f"np.{self.pick(['zeros', 'ones'])}_like({text})",
            f"np.full({self.pick([value.shape, (3, 4)])}, {self.operand()[0]})",
            f"np.eye(3, {self.pick([None, 2, 5])}, {offset}, np.{self.pick(DTYPES[1:])})",
            f"np.linspace({self.index(9)}, 2.5, {self.index(9)}, endpoint={self.chance(0.5)})",
            f"{text}.view('{self.pick('iu')}{min(value.itemsize, 8)}')" * (value.itemsize < 16),
        ]
        return self.pick(forms) or text, True

    def rule_statistics(self):
        text, value = self.array(is_real)
        tame, small = self.array(is_tame_real)
        axis = self.axis(value, tuples=False)
        vector = self.array(lambda value: value.ndim == 1 and value.size and is_tame(value))[0]
        exact = [
            f"np.ptp({text}, {axis})",
            f"np.diff({text}, {self.pick([0, 1, 2, 5])}, {axis})",
            f"np.unique({tame} + 0, return_counts={self.chance(0.5)})",
            f"np.bincount({self.array(is_small_vector)[0]}, minlength={self.pick([0, 12])})",
            f"np.isin({tame}, [1, 2, 0.5, -3])",
            f"np.outer({tame}, {self.array(lambda value: value.size < 9 and is_real(value))[0]})",
            f"np.{self.pick(['array_equal', 'isclose'])}({text}, {text}, equal_nan=True)",
            self.call("cumprod", tame, self.axis(small, tuples=False)),
        ]
        rounded = [
            f"np.median({text}, {axis})",
            f"np.linalg.norm({vector}, {self.pick([1, 2, 'np.inf'])})",
        ]
        return (self.pick(exact), True) if self.chance(0.7) else (self.pick(rounded), False)

    def execute(self, how, text):
        """What NumPy deprecates differs between its versions, and is left out."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            warnings.simplefilter("error", DeprecationWarning)
            return how(text, self.names)

    def answer(self, text):
        try:
            return self.execute(eval, text)
        except (ArithmeticError, LookupError, TypeError, ValueError, AttributeError) as error:
            return error

    def case(self):
        """A text, whether it is exact, and its value or its exception."""
        rules = [name for name in dir(self) if name.startswith("rule_")]
        favoured = (
            ["rule_operator"] * 5 + ["rule_subscript"] * 2 + ["rule_element", "rule_reduction"]
        )
        text, is_exact = getattr(self, self.pick(rules + favoured))()
        try:
            value = self.answer(text)
        except DeprecationWarning:
            return self.case()
        if isinstance(value, np.ndarray) and value.ndim == 0:
            return text, is_exact, value[()]
        if is_exact and len(text) < 70:
            self.keep(text, value)
        return text, is_exact, value

    def keep(self, text, value):
        if isinstance(value, np.ndarray) and 0 < value.size < 200 and value.ndim < 5:
            self.arrays.append((text, value))
        elif np.isscalar(value) and np.asarray(value).dtype.kind != "O":
            self.scalars.append((text, value))

    def assignment(self):
        """A statement, the name of the array that it changes, and its exception if it has one."""
        name, array = self.pick([pair for pair in self.variables if pair[1].size < 200])
        target = self.subscript(name, array)
        values = ["1", "True", "2.75", f"{name}.ravel()[0]", f"{target} * 1", f"({target}).T"]
        text = f"{target} = {self.pick(values)}"
        # An unsigned array of no dimensions plus 2 is an int64, which NumPy refuses to store.
        is_addable = array.dtype.kind in "ifc" or (array.dtype.kind == "u" and "..." not in target)
        if is_addable and self.chance(0.3):
            text = f"{target} {self.pick(['+=', '-='])} 2"
        try:
            self.execute(exec, text)
        except DeprecationWarning:
            return self.assignment()
        except (IndexError, ValueError) as error:
            return text, error
        return text, array.copy()


def is_real(value):
    return not np.iscomplexobj(value)


def is_integral(value):
    return np.asarray(value).dtype.kind in "biu"


def is_tame(value):
    """Finite, and of a range in which a sum loses few digits."""
    magnitudes = np.abs(np.asarray(value).astype(complex))
    return bool(((magnitudes < 100) & ((magnitudes > 1e-3) | (magnitudes == 0))).all())


def is_tame_real(value):
    return is_real(value) and is_tame(value) and np.asarray(value).dtype.kind != "b"


def is_tame_float(value):
    return is_tame_real(value) and not is_integral(value)


def is_small_integer(value):
    return is_integral(value) and is_tame(value)


def is_small_vector(value):
    return value.ndim == 1 and is_small_integer(value) and value.dtype != np.uint64


def is_plain(value):
    """A NaN is left out, since in a tuple Python takes it to equal itself."""
    return is_real(value) and value == value
