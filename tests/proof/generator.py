"""Makes up kernels for the checker, in Python or OpenCL C. Their numbers stay small and exact."""

import random

PYTHON_HEAD = """import numba_dpex as dpex
from launches import FLOATS, INTS, launch
from numba import float32
"""
DECORATORS = ("debug=True", 'debug=True, inline="always"', "debug=True, forceinline=True")
C_TYPES = {"n": "int", "x": "float"}


class Writer:
    """Names that start with n hold integers, and those with x floats."""

    def __init__(self, seed, is_c):
        self.random, self.is_c = random.Random(seed), is_c
        self.lines, self.count, self.functions = [], 0, []

    def put(self, depth, text):
        self.lines.append("    " * depth + text)

    def statement(self, depth, text):
        self.put(depth, text + ";" * self.is_c)

    def fresh(self, kind):
        self.count += 1
        return f"{kind}{self.count}"

    def pick(self, names, kind):
        return self.random.choice(
            [name for name in names if name[0] in kind and name != "ints"][-5:]
        )

    def value(self, names, kind):
        a, b, n = (self.pick(names, own) for own in (kind.replace("n", "nik"),) * 2 + ("nik",))
        number = self.random.randint(1, 9)
        if kind == "x":
            choices = [
                f"{a} + {b}",
                f"{a} - {b} - {b}",
                f"{a} + floats[{n} & 15]",
                f"floats[{n} & 15]",
            ]
            choices += [a, "0" if self.is_c else "float32(0)"]
        else:
            choices = [f"{a} + {number}", f"({a} * {number} + {b}) & 255", f"{n} - {b}", a]
            choices += [f"ints[{n} & 15] + {a}", f"{a} ^ {number}", str(number), "0"]
        if "ints" not in names:
            choices = [choice for choice in choices if "[" not in choice]
        for function, _ in [own for own in self.functions if own[1] == kind][-2:]:
            choices += [f"{function}({n}, {self.pick(names, 'x')})"] * 2
        return self.random.choice(choices)

    def condition(self, names):
        n, x, y = (self.pick(names, kind) for kind in ("nik", "x", "x"))
        return self.random.choice([f"({n} & 1) == 1", f"{n} > 6", f"{x} > {y}", f"({n} & 3) != 2"])

    def assign(self, depth, names, kind, is_new):
        value = self.value(names, kind)
        name = self.fresh(kind) if is_new else self.pick(names, kind)
        operator = "=" if is_new else self.random.choice(["=", "+="])
        # The host's compiler would leave no code for these, and so no visit.
        if self.is_c and value in (name, "0"):
            value = "1"
        self.statement(
            depth, f"{C_TYPES[kind]} " * (is_new and self.is_c) + f"{name} {operator} {value}"
        )
        names += [name] * is_new

    def block(self, depth, head, names, last=None):
        self.put(depth, head + (" {" if self.is_c else ":"))
        self.body(depth + 1, list(names), self.random.randint(1, 3), "for" in head)
        if last:
            self.statement(depth + 1, last)
        if self.is_c:
            self.put(depth, "}")

    def loop(self, depth, names):
        k, start = self.fresh("k"), self.random.choice([0, 0, 1])
        stop = self.random.choice(["3", f"({self.pick(names, 'nik')} & 3) + 1"])
        if self.is_c:
            self.statement(depth, f"int end_{k} = {stop}")
        head = f"for (int {k} = {start}; {k} < end_{k}; {k}++)"
        self.block(depth, head if self.is_c else f"for {k} in range({start}, {stop})", [*names, k])

    def body(self, depth, names, length, is_loop=False):
        for _ in range(length):
            choice = self.random.random() if depth < 3 else 1
            test = f"if ({self.condition(names)})"
            if choice < 0.15:
                self.loop(depth, names)
            elif choice < 0.35:
                leaves = self.random.choice(["break", "continue", None]) if is_loop else None
                self.block(depth, test, names, leaves)
                if self.random.random() < 0.5:
                    self.block(depth, "else", names)
            else:
                self.assign(depth, names, self.random.choice("nnx"), self.random.random() < 0.45)

    def total(self, names, kind):
        return " + ".join(name for name in names if name[0] == kind)

    def function(self, depth):
        name, kind = self.fresh("helper"), self.random.choice("nx")
        names = [self.fresh("n"), self.fresh("x")]
        if self.is_c:
            inlining = self.random.choice(["", "", "__attribute__((noinline)) "])
            self.put(0, f"{inlining}{C_TYPES[kind]} {name}(int {names[0]}, float {names[1]})\n{{")
        else:
            self.lines += [f"@dpex.device_func({self.random.choice(DECORATORS)})"] * (depth == 0)
            self.put(depth, f"def {name}({', '.join(names)}):")
        self.body(depth + 1, names, self.random.randint(1, 3))
        self.statement(depth + 1, f"return {self.total(names, kind)} + {names[kind == 'x']}")
        self.put(0, "}" * self.is_c)
        self.functions.append((name, kind))

    def kernel(self, name):
        self.functions = []
        for _ in range(self.random.randint(0, 2)):
            self.function(0)
        if self.is_c:
            arguments = "global const int *ints, global const float *floats, global int *out"
            self.put(0, f"kernel void {name}({arguments})\n{{")
        else:
            self.put(0, "@launch(INTS, FLOATS, INTS * 0)\n@dpex.kernel(debug=True)")
            self.put(0, f"def {name}(item, ints, floats, out):")
        self.statement(1, "int i0 = get_global_id(0)" if self.is_c else "i0 = item.get_id(0)")
        self.statement(1, "int " * self.is_c + "n0 = ints[i0] + 1")
        self.statement(1, "float " * self.is_c + "x0 = floats[i0]")
        if not self.is_c and self.random.random() < 0.5:
            self.function(1)
        names = ["ints", "i0", "n0", "x0"]
        self.body(1, names, self.random.randint(3, 6))
        floats = (
            f"(int)({self.total(names, 'x')})" if self.is_c else f"int({self.total(names, 'x')})"
        )
        self.statement(1, f"out[i0] = {self.total(names, 'n')} + {floats}")
        self.put(0, "}" * self.is_c)


def module(seed, count, is_c):
    writer = Writer(seed, is_c)
    for number in range(count):
        writer.kernel(f"made_up_{number}")
    return PYTHON_HEAD * (not is_c) + "\n".join(writer.lines) + "\n"
