"""Makes up kernels for the checker, in Python or OpenCL C. Their numbers stay small and exact.

The first letter of a name says what it holds: n an integer, x a float, and i or k an integer that
is only read.
"""

import random

PYTHON_HEAD = """import numba_dpex as dpex
from launches import WIDE, WIDE_FLOATS, WIDE_INTS, launch
from numba import float32
"""
C_HEAD = """#define BUMP(variable, step) variable += step
#define LOW(number) ((number) & 7)
"""
DECORATORS = ("debug=True", 'debug=True, inline="always"', "debug=True, forceinline=True")
DEPTH_LIMIT = 3


class Writer:
    """What the languages share. `names` lists the variables that are sure to have a value."""

    def __init__(self):
        self.random = random.Random()
        self.lines, self.count, self.functions = [], 0, []
        self.top = 1  # the depth of the function's own statements

    def chance(self, probability):
        return self.random.random() < probability

    def put(self, depth, text):
        self.lines.append("    " * depth + text)

    def statement(self, depth, text):
        self.put(depth, text + self.END)

    def fresh(self, kind):
        self.count += 1
        return f"{kind}{self.count}"

    def pick(self, names, kinds):
        return self.random.choice([n for n in names if n[0] in kinds and n != "ints"][-5:])

    def plain_value(self, names, kind):
        a, b, n = (self.pick(names, own) for own in (kind.replace("n", "nik"),) * 2 + ("nik",))
        number = self.random.randint(1, 9)
        if kind == "x":
            choices = [f"{a} + {b}", f"{a} - {b} - {b}", f"{a} + floats[{n} & 15]", a]
            choices += [f"floats[{n} & 15]", self.FLOAT_ZERO]
        else:
            choices = [f"{a} + {number}", f"({a} * {number} + {b}) & 255", f"{n} - {b}", a]
            choices += [f"ints[{n} & 15] + {a}", f"{a} ^ {number}", str(number), "0"]
        if "ints" not in names:
            choices = [choice for choice in choices if "[" not in choice]
        for function, _ in [own for own in self.functions if own[1] == kind][-2:]:
            choices += [f"{function}({n}, {self.pick(names, 'x')})"]
        return self.random.choice(choices)

    def value(self, names, kind):
        first, second = self.plain_value(names, kind), self.plain_value(names, kind)
        return self.choice(self.condition(names), first, second) if self.chance(0.1) else first

    def comparison(self, names):
        n, x, y = (self.pick(names, kind) for kind in ("nik", "x", "x"))
        return self.random.choice([f"({n} & 1) == 1", f"{n} > 6", f"{x} > {y}", f"({n} & 3) != 2"])

    def condition(self, names):
        if self.chance(0.8):
            return self.comparison(names)
        return f"{self.comparison(names)} {self.random.choice(self.LOGIC)} {self.comparison(names)}"

    def may_assign(self, depth):
        """Numba 0.59 compiles `:=` only in a branch or a loop, with an operation on the target."""
        return depth > self.top

    def test(self, depth, names):
        """A condition that may assign, also after a short circuit."""
        if self.chance(0.85):
            return self.condition(names)
        n = self.pick(names, "n")
        own = f"({n} {self.WALRUS} {n} + 2) > 7"
        logic = self.random.choice(self.LOGIC)
        is_alone = self.may_assign(depth) and self.chance(0.5)
        return own if is_alone else f"{self.comparison(names)} {logic} {own}"

    def assignment(self, names, is_new=False):
        kind = self.random.choice("nnx")
        value = self.value(names, kind)
        name = self.fresh(kind) if is_new else self.pick(names, kind)
        if is_new:
            names.append(name)
            return f"{self.TYPES[kind]}{name} = {value}"
        # The host's C compiler leaves no code for `n = n` or `n += 0`, and so no visit.
        operator = (
            "=" if value == "0" else "+=" if value == name else self.random.choice(["=", "+="])
        )
        return f"{name} {operator} {value}"

    def assign(self, depth, names, _):
        self.statement(depth, self.assignment(names, self.chance(0.45)))

    def assign_twice(self, depth, names, _):
        first = self.assignment(names, self.chance(0.4))
        name = first.split(" =")[0].split(" +=")[0].split()[-1]
        again = f"{name} += {self.pick(names, name[0])}"
        self.statement(depth, f"{first}; {again if self.chance(0.5) else self.assignment(names)}")

    def assign_over_lines(self, depth, names, _):
        kind = self.random.choice("nx")
        self.put(depth, f"{self.pick(names, kind)} = (({self.plain_value(names, kind)})")
        self.statement(depth + 1, f"+ {self.pick(names, kind)})")

    def block(self, depth, head, names, is_loop, first=None, last=None):
        self.put(depth, head + self.OPEN)
        if first:
            self.statement(depth + 1, first)
        self.body(depth + 1, list(names), self.random.randint(1, 2 + (depth == 1)), is_loop)
        if last:
            self.statement(depth + 1, last)
        self.close(depth)

    def branch(self, depth, names, is_loop):
        leaves = self.random.choice(["break", "continue", None]) if is_loop else None
        self.block(depth, f"if ({self.test(depth, names)})", names, is_loop, last=leaves)
        if self.chance(0.2):
            self.block(depth, f"{self.ELIF} ({self.condition(names)})", names, is_loop)
        if self.chance(0.4):
            self.block(depth, "else", names, is_loop)

    def short_branch(self, depth, names, _):
        self.statement(depth, f"if ({self.condition(names)}){self.THEN} {self.assignment(names)}")

    def trips(self, names):
        return self.random.choice(["3", f"({self.pick(names, 'nik')} & 3) + 1"])

    def counter(self, depth, names):
        k = self.fresh("k")
        self.statement(depth, f"{self.TYPES['n']}{k} = {self.trips(names)}")
        return k

    def while_loop(self, depth, names, is_loop):
        k = self.counter(depth, names)
        self.block(depth, f"while ({k} > 0)", [*names, k], True, first=f"{k} -= 1")
        self.loop_else(depth, names, is_loop)

    def body(self, depth, names, length, is_loop=False):
        forms = {self.assign: 50, self.assign_twice: 5, self.assign_over_lines: 3}
        forms |= {self.short_branch: 3, self.own_simple: 7}
        if depth < DEPTH_LIMIT:
            forms |= {self.for_loop: 10, self.while_loop: 4, self.branch: 15, self.switch: 4}
            forms |= {self.own_compound: 3}
        for form in self.random.choices(list(forms), list(forms.values()), k=length):
            form(depth, names, is_loop)

    def total(self, names, kind):
        return " + ".join(name for name in names if name[0] == kind)

    def function(self, depth):
        name, kind = self.fresh("helper"), self.random.choice("nx")
        names = [self.fresh("n"), self.fresh("x")]
        self.open_function(depth, name, kind, names)
        self.top = depth + 1
        self.body(depth + 1, names, self.random.randint(1, 3))
        if self.chance(0.2):
            early = f"return {self.pick(names, kind)}"
            self.block(depth + 1, f"if ({self.condition(names)})", names, False, last=early)
        self.statement(depth + 1, f"return {self.total(names, kind)} + {names[kind == 'x']}")
        self.close(0)
        self.top = 1
        self.functions.append((name, kind))

    def kernel(self, name):
        self.functions = []
        for _ in range(self.random.randint(0, 2)):
            self.function(0)
        self.open_kernel(name)
        self.statement(1, self.TYPES["n"] + "n0 = ints[i0] + 1")
        self.statement(1, self.TYPES["x"] + "x0 = floats[i0]")
        self.closures()
        names = ["ints", "i0", "n0", "x0"]
        self.body(1, names, self.random.randint(3, 6))
        floats = f"{self.TO_INT}({self.total(names, 'x')})"
        self.statement(1, f"out[i0] = {self.total(names, 'n')} + {floats}")
        self.close(0)


class PythonWriter(Writer):
    HEAD, END, OPEN, THEN, ELIF, WALRUS = PYTHON_HEAD, "", ":", ":", "elif", ":="
    LOGIC, FLOAT_ZERO, TO_INT = ("and", "or"), "float32(0)", "int"
    TYPES = dict.fromkeys("nx", "")

    def close(self, depth):
        pass

    def choice(self, condition, first, second):
        return f"{first} if {condition} else {second}"

    def loop_else(self, depth, names, is_loop):
        if self.chance(0.25):
            self.block(depth, "else", names, is_loop)

    def for_loop(self, depth, names, is_loop):
        k, start = self.fresh("k"), self.random.choice([0, 0, 1])
        self.block(depth, f"for {k} in range({start}, {self.trips(names)})", [*names, k], True)
        self.loop_else(depth, names, is_loop)

    def switch(self, depth, names, is_loop):
        self.put(depth, f"match {self.pick(names, 'nik')} & 3:")
        capture = self.fresh("k")
        guarded = self.random.choice(["1 | 2", f"1 if {self.comparison(names)}"])
        for pattern in ["0", guarded, *self.random.choice([[], ["_"], [capture]])]:
            own = [*names, capture] if pattern == capture else names
            self.block(depth + 1, f"case {pattern}", own, is_loop)

    def own_simple(self, depth, names, _):
        n, m, x = (self.pick(names, kind) for kind in "nnx")
        value, real, new = (
            self.plain_value(names, "n"),
            self.plain_value(names, "x"),
            self.fresh("n"),
        )
        forms = [
            f"{n}, {x} = {value}, {real}",
            f"{new}, {n} = {n}, {value}",
            f"{n}, {m} = {m}, {n}",
        ]
        forms += [f"{new} = {n} = {value}", "pass"]
        forms += [f"{new} = ({n} := {n} + 3) + {m}"] * self.may_assign(depth)
        form = self.random.choice(forms)
        self.put(depth, form)
        names += [new] * (new in form.replace(",", " ").replace("(", " ").split())

    def own_compound(self, depth, names, _):
        k = self.counter(depth, names)
        if self.may_assign(depth):
            self.block(depth, f"while ({k} := {k} - 1) >= 0", [*names, k], True)
        else:
            self.block(depth, "while True", [*names, k], False, f"{k} -= 1", f"if {k} <= 0: break")

    def open_function(self, depth, name, _, names):
        self.lines += [f"@dpex.device_func({self.random.choice(DECORATORS)})"] * (depth == 0)
        self.put(depth, f"def {name}({', '.join(names)}):")

    def open_kernel(self, name):
        self.put(0, "@launch(WIDE_INTS, WIDE_FLOATS, WIDE_INTS * 0, size=(WIDE,))")
        self.put(0, "@dpex.kernel(debug=True)")
        self.put(0, f"def {name}(item, ints, floats, out):\n    i0 = item.get_id(0)")

    def closures(self):
        if self.chance(0.35):
            self.function(1)
        elif self.chance(0.15):
            name, n, x = self.fresh("helper"), self.fresh("n"), self.fresh("x")
            self.put(1, f"def {name}({n}, {x}):\n        nonlocal n0\n        n0 += {n} & 3")
            self.put(2, f"return {x} + {x}")
            self.put(1, f"x0 = {name}(i0, x0)")


class CWriter(Writer):
    HEAD, END, OPEN, THEN, ELIF, WALRUS = C_HEAD, ";", " {", "", "else if", "="
    LOGIC, FLOAT_ZERO, TO_INT = ("&&", "||"), "0", "(int)"
    TYPES = {"n": "int ", "x": "float "}  # noqa: RUF012

    def close(self, depth):
        self.put(depth, "}")

    def choice(self, condition, first, second):
        return f"{condition} ? {first} : {second}"

    def loop_else(self, depth, names, is_loop):
        pass

    def for_loop(self, depth, names, _):
        end, k = self.counter(depth, names), self.fresh("k")
        step = self.random.choice([f"{k}++", f"++{k}", f"{k}++, {self.pick(names, 'n')} += 2"])
        head = f"for (int {k} = {self.random.choice([0, 0, 1])}; {k} < {end}; {step})"
        self.block(depth, head, [*names, k], True)

    def switch(self, depth, names, _):
        self.put(depth, f"switch ({self.pick(names, 'nik')} & 3) {{")
        for label in ["case 0:", "case 1: case 2:", *self.random.choice([[], ["default:"]])]:
            self.block(
                depth, label, names, False, last=self.random.choice(["break", "break", None])
            )
        self.close(depth)

    def own_simple(self, depth, names, _):
        n, m, value = self.pick(names, "n"), self.pick(names, "n"), self.plain_value(names, "n")
        new, pointer = self.fresh("n"), self.fresh("p")
        forms = [f"{n}++;", f"--{n};", f"{n} ^= 5, {m} += 1;", f"BUMP({n}, LOW({m}));"]
        forms += [f"int {new} = {n}++;", f"int {new};\n{new} = {n} = 1 + ({value});"]
        forms += [f"int *{pointer} = &{n};\n*{pointer} += 3;"]
        forms += [f"#if {self.random.choice(['0', '1', 'defined(LOW)'])}\n{n} += 1;\n#endif"]
        forms += [f"{{\n    int {n} = 4;\n    {self.pick(names, 'x')} += {n};\n}}"]
        form = self.random.choice(forms)
        for line in form.split("\n"):
            self.put(depth, line)
        names += [new] * form.startswith(f"int {new}")

    def own_compound(self, depth, names, _):
        label = self.fresh("label")
        if self.chance(0.3):
            self.put(depth, f"if ({self.condition(names)})")
            self.put(depth + 1, f"goto {label};")
            self.block(depth, "", names, False)
            self.put(depth, f"{label}:")
            self.statement(depth, self.assignment(names))
            return
        k = self.counter(depth, names)
        is_do = self.chance(0.6)
        self.block(depth, "do" if is_do else f"{label}:", [*names, k], is_do, first=f"{k}--")
        self.put(depth, f"while ({k} > 0);" if is_do else f"if ({k} > 0) goto {label};")

    def open_function(self, _, name, kind, names):
        inlining = self.random.choice(["", "", "__attribute__((noinline)) "])
        self.put(0, f"{inlining}{self.TYPES[kind]}{name}(int {names[0]}, float {names[1]})\n{{")

    def open_kernel(self, name):
        arguments = "global const int *ints, global const float *floats, global int *out"
        self.put(0, f"kernel void {name}({arguments})\n{{\n    int i0 = get_global_id(0);")

    def closures(self):
        pass


def module(seeds, count, is_c):
    writer = CWriter() if is_c else PythonWriter()
    for seed in seeds:
        writer.random.seed(seed)
        for number in range(count):
            writer.kernel(f"made_up_{seed}_{number}")
    return writer.HEAD + "\n".join(writer.lines) + "\n"
