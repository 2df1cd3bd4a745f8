"""The readers of dwarf/source. Python's is checked against CPython's own `ast`."""

import ast
import json
import random
import sysconfig
from pathlib import Path

import pytest
from tools import BUILD, ROOT, run

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# The reference below has no exceptions, and no branches within an expression.
BEYOND_REFERENCE = (ast.Try, ast.TryStar, ast.With, ast.AsyncWith, ast.NamedExpr)
UNASSIGNED, PARAMETER = -1, 0


def outlines(*paths):
    result = run(BUILD / "tests/proof/outline", *paths, timeout=600)
    assert (result.returncode, result.stderr) == (0, "")
    return map(json.loads, result.stdout.splitlines())


def outline(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return next(outlines(folder / name))


def own_nodes(node):
    """The node and what is below it, less the bodies of functions and classes."""
    yield node
    for field, value in ast.iter_fields(node):
        is_scope = isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.Lambda)) and field == "body"
        is_unbound = isinstance(node, ast.AnnAssign) and not node.value
        if is_scope or is_unbound or (isinstance(node, ast.comprehension) and field == "target"):
            continue
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield from own_nodes(child)


def bound_by(node):
    match node:
        case ast.Name(ctx=ast.Store() | ast.Del()):
            return [(node.id, node.lineno)]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [(node.name, node.lineno)]
        case ast.alias():
            return [(node.asname or node.name.partition(".")[0], node.end_lineno)]
        case ast.ExceptHandler(name=str()):
            return [(node.name, node.type.end_lineno)]
        case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
            return [(name, node.end_lineno)]
        case ast.MatchMapping(rest=str(name)):
            return [(name, node.end_lineno)]
    return []


def assignments_in(*nodes):
    return [pair for node in nodes for own in own_nodes(node) for pair in bound_by(own)]


def join(*states):
    states = [state for state in states if state is not None]
    return (
        {name: frozenset().union(*(s[name] for s in states)) for name in states[0]}
        if states
        else None
    )


def assign(state, node):
    return state and state | {name: frozenset([line]) for name, line in assignments_in(node)}


def is_true(test):
    return isinstance(test, ast.Constant) and repr(test.value) in ("True", "1")


class Reference:
    """Reaching definitions on the syntax tree. A state is None where no path leads."""

    def __init__(self):
        self.at_line, self.breaks, self.continues = {}, None, None

    def block(self, statements, state):
        for statement in statements:
            if state is not None:
                self.at_line.setdefault(statement.lineno, {})[statement.col_offset] = state
            state = self.statement(statement, state)
        return state

    def loop(self, node, state):
        outer, head = (self.breaks, self.continues), None
        while head != state:
            head, self.breaks, self.continues = state, None, None
            body = self.block(
                node.body, head if isinstance(node, ast.While) else assign(head, node.target)
            )
            state = join(head, body, self.continues)
        breaks, (self.breaks, self.continues) = self.breaks, outer
        is_endless = isinstance(node, ast.While) and is_true(node.test)
        return join(breaks, self.block(node.orelse, None if is_endless else head))

    def match(self, node, state):
        done = None
        for case in node.cases:
            matched = assign(state, case.pattern)
            done = join(done, self.block(case.body, matched))
            is_sure = isinstance(case.pattern, ast.MatchAs) and not case.pattern.pattern
            state = join(None if is_sure else state, matched if case.guard else None)
        return join(done, state)

    def statement(self, node, state):
        match node:
            case _ if state is None:
                return None
            case ast.If():
                other = self.block(node.orelse, None if is_true(node.test) else state)
                return join(self.block(node.body, state), other)
            case ast.For() | ast.AsyncFor() | ast.While():
                return self.loop(node, state)
            case ast.Match():
                return self.match(node, state)
            case ast.Break():
                self.breaks = join(self.breaks, state)
            case ast.Continue():
                self.continues = join(self.continues, state)
            case ast.Return() | ast.Raise():
                pass
            case _:
                return assign(state, node)
        return None


def check_reaching(node, ours, parameters):
    """Returns how many sets it compared."""
    reference, count = Reference(), 0
    start = {name: frozenset([PARAMETER if name in parameters else UNASSIGNED]) for name in ours}
    reference.block(node.body, start)
    headers = {
        own.lineno
        for statement in node.body
        for own in own_nodes(statement)
        if isinstance(own, (ast.If, ast.For, ast.While, ast.pattern))
    }
    for line, states in reference.at_line.items():
        for name, lines in states[min(states)].items() if line not in headers else ():
            assert set(ours[name][str(line)]) == lines, (node.name, line, name)
            count += 1
    return count


def check_file(text, functions):
    nodes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, FUNCTIONS)]
    ours = {own["lines"][1]: own for own in functions if own["name"] != "<lambda>"}
    assert sorted(ours) == sorted(node.lineno for node in nodes)
    count = 0
    for node in nodes:
        own = ours[node.lineno]
        first = min(part.lineno for part in [node, *node.decorator_list])
        assert (own["name"], own["lines"]) == (node.name, [first, node.lineno, node.end_lineno])
        parameters = [
            part.arg
            for part in own_nodes(node.args)
            if isinstance(part, ast.arg) and is_own(part, node)
        ]
        expected = [(name, PARAMETER) for name in parameters] + assignments_in(*node.body)
        assert sorted(map(tuple, own["assignments"])) == sorted(expected), node.name
        if own["reaching"] and not any(
            isinstance(part, BEYOND_REFERENCE) for part in ast.walk(node)
        ):
            count += check_reaching(node, own["reaching"], parameters)
    return count


def is_own(parameter, function):
    lists = function.args
    return parameter in [
        *lists.posonlyargs,
        *lists.args,
        lists.vararg,
        *lists.kwonlyargs,
        lists.kwarg,
    ]


def test_the_standard_library():
    library = Path(sysconfig.get_path("stdlib"))
    paths = [*library.glob("*.py"), *library.glob("asyncio/*.py"), *library.glob("tomllib/*.py")]
    count = 0
    for path, functions in zip(paths, outlines(*paths), strict=True):
        print(path)
        count += check_file(path.read_bytes(), functions)
    assert count > 50_000


PYTHON = """\
def f(a, b=lambda c, d: c, *e, g: int = 1):
    x = y = 0; x += 1
    match a:
        case [x, *z] if x:
            y = 1
        case {"k": w, **z} | P(q=w, r=[*z]):
            return
        case w:
            pass
    for k, (x, b[y]) in e:
        if k: break
        y = (1 +
             2)
    else:
        y, [g, *a] = e
    while True:
        match = 3
        if x:
            continue
        del x
        break
    return y
"""


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_rarer_python(tmp_path, line_break):
    text = PYTHON.replace("\n", line_break)
    assert check_file(text, outline(tmp_path, "a.py", text)) > 100


# Each is a function's body from line 2, and the lines whose x reaches the line after it.
@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("x = 1\nc and (x := 2)", {2, 3}),
        ("x = 1\n(x := 2) or c", {3}),
        ("x = 1\ny = (x := 2) if c else (x := 3)", {3}),
        ("x = 1\nif not (c and (x := 2)): return", {3}),
        ("x = 1\nc < 2 < (x := 3)", {2, 3}),
        ("x = 1\ny = [x for x in c]", {2}),
        ("x = 1\ny = [(x := k) for k in c]", {2, 3}),
        ("x = 1\ny = lambda: (x := 2)", {2}),
        ("x = 1\ntry:\n x = 2\nexcept E:\n pass", {2, 4}),
        ("x = 1\nwith c:\n x = 2", {2, 4}),
        ("x = 1\nswap x $ y", {3}),
        ("x = 1\nunless c:\n x = 2", {2, 4}),
    ],
)
def test_python_beyond_the_reference(tmp_path, body, lines):
    text = "def f(c):\n" + "".join(f" {line}\n" for line in [*body.split("\n"), "pass"])
    function, *_ = outline(tmp_path, "a.py", text)
    assert set(function["reaching"]["x"][str(text.count("\n"))]) == lines


C_CASES = [
    ("x++;", {3}),
    ("y = c ? x = 2 : 3;", {2, 3}),
    ("if (c && (x = 2)) y = 1; else return;", {3}),
    ("if (!(c || (x = 2))) return;", {2, 3}),
    ("y = (int)++x;", {3}),
    ("y = x == 2, y = c & x, y = sizeof(x++), s.x = 2;", {2}),
    ("for (x = 0;\nc;\nx++)\nif (y) continue;", {3, 5}),
    ("do {\nx = 2;\nif (c) break;\nx = 3;\n} while (y);", {4, 6}),
    ("switch (c) {\ncase 1: x = 2;\ncase 2: x = 3; break;\ndefault: x = 4;\n}", {5, 6}),
    ("switch (c) {\ncase 1: x = 2;\n}", {2, 4}),
    ("if (c) goto end;\nx = 2;\nend: ;", {2, 4}),
    ("again: if (c) goto end;\nx = 2;\ngoto again;\nend: ;", {2, 4}),
    ("if (c) x = 2;\nelse if (y) x = 3;\nelse x = 4;", {3, 4, 5}),
    ("#define SET(a, b) do { a = b; } while (0)\nSET(x,\n2);", {4}),
    ("#define SET(a) \\ \t\r\na = 2\n;\nSET(x);", {6}),
    ("#define JOIN(a, b) a ## b\nJOIN(x, ) = 2;", {4}),
    ("#if 0\nx = 2;\n#elif 1\nx = 3;\n#else\nx = 4;\n#endif", {6}),
    ("#ifdef FROM_OPTIONS\nx = 2;\n#endif", {2, 4}),
    ("FROM_HEADER(x);", {3}),
    ("STEP;", {3}),
    ("EACH(k) {\nx = 2;\n}", {2, 4}),
    ('/* x = 2; */ printf("x = %d;", x); // x = 3; \\\nx = 4;', {2}),
    ("#line 40\nx = 2;\n#line 6", {40}),
]


@pytest.mark.parametrize(("body", "lines"), C_CASES)
def test_c(tmp_path, body, lines):
    text = f"void f(int c) {{ int y; struct pair s;\nint x = 1;\n{body}\ny = 0;\n}}\n"
    (function,) = outline(tmp_path, "a.cl", text)
    assert not function["is_unread"]
    assert set(function["reaching"]["x"][str(text.count("\n") - 1)]) == lines


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "def f():\n x = " + "(" * 50_000 + "1" + ")" * 50_000 + " + 1\n"),
        ("a.py", "def f():\n" + "".join(" " * n + "if c:\n" for n in range(1, 999))),
        ("a.cl", "void f(void) " + "{" * 50_000 + "}" * 50_000),
        ("a.cl", "void f(int x) {\n#ifdef A\nif (x) {\n#else\nif (!x) {\n#endif\n}\n}"),
        (
            "a.cl",
            "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(30)) + "void f(void) { M30; }",
        ),
    ],
    ids=["brackets", "indentation", "braces", "#if in a header", "macros that double"],
)
def test_past_the_limits_a_function_has_no_graph(tmp_path, name, text):
    (function,) = outline(tmp_path, name, text)
    assert function["is_unread"]


def test_damaged_sources(tmp_path):
    chance, paths = random.Random(1), []
    cases = "".join(f"void f(int c) {{ int x;\n{body}\n}}\n" for body, _ in C_CASES)
    sources = [
        (".py", PYTHON),
        (".cl", cases),
        (".cl", (ROOT / "tests/proof/kernels.cl").read_text()),
    ]
    for number in range(600):
        suffix, text = sources[number % len(sources)]
        for _ in range(chance.randint(1, 12)):
            at, other = chance.randrange(len(text) + 1), chance.randrange(len(text) + 1)
            text = (
                text[:at]
                + text[other : other + chance.randrange(9)]
                + text[at + chance.randrange(9) :]
            )
        paths.append(tmp_path / f"{number}{suffix}")
        paths[-1].write_text(text[: chance.choice([len(text), chance.randrange(len(text))])])
    assert sum(map(len, outlines(*paths))) > len(paths)
