"""Tells the lines of a file that the host runs from those of its kernels.

debugpy moves a breakpoint on a line with no code to the one before it: from OpenCL C to the start
of its string, for example. So it is given only lines that have code, and that are the host's.
"""

from __future__ import annotations

import ast
import dis
import functools
import warnings
from types import CodeType
from typing import Iterator

# What these make of a function is compiled, and never run by the interpreter.
COMPILERS = {
    "numba_dpex": {"kernel", "device_func", "func", "dpjit"},
    "numba": {"jit", "njit", "vectorize", "guvectorize"},
    "triton": {"jit"},
}
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
JUMPS = {*dis.hasjrel, *dis.hasjabs}
EXITS = ("RETURN", "RAISE", "RERAISE")
FILE_NAME = "<igcdbg>"


def _span(node: ast.stmt | ast.expr) -> range:
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
    return range(first, (node.end_lineno or first) + 1)


def _code_lines(code: CodeType) -> Iterator[int]:
    yield from (line for _, line in dis.findlinestarts(code) if line)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_lines(constant)


@functools.lru_cache(maxsize=None)
def returns_to_line(code: CodeType, offset: int) -> bool:
    """Python reports the first line of a call again after the lines of its arguments. This is true
    of such an offset: its line has begun before in the same basic block."""
    starts = dict(dis.findlinestarts(code))
    begun: set[int | None] = set()
    for instruction in dis.get_instructions(code):
        if instruction.is_jump_target:
            begun.clear()
        if instruction.offset == offset:
            break
        if instruction.offset in starts:
            begun.add(starts[instruction.offset])
        if instruction.opcode in JUMPS or instruction.opname.startswith(EXITS):
            begun.clear()
    return offset in starts and starts[offset] in begun


class _Compilers:
    """Knows the decorators of COMPILERS by whatever names a file has given them."""

    def __init__(self, tree: ast.AST) -> None:
        self._names: dict[str, list[str]] = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                self._names.update({n.asname: n.name.split(".") for n in node.names if n.asname})
            elif isinstance(node, ast.ImportFrom) and node.module:
                module = node.module.split(".")
                for alias in node.names:
                    for name in COMPILERS.get(module[0], ()) if alias.name == "*" else [alias.name]:
                        self._names[alias.asname or name] = [*module, name]
            elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                if self.include(node.value) and not getattr(node.value, "args", None):
                    self._names[node.targets[0].id] = self._resolve(node.value)

    def _resolve(self, node: ast.expr) -> list[str]:
        if isinstance(node, ast.Call):
            return self._resolve(node.func)
        if isinstance(node, ast.Attribute):
            return [*self._resolve(node.value), node.attr]
        return self._names.get(node.id, [node.id]) if isinstance(node, ast.Name) else [""]

    def include(self, decorator: ast.expr) -> bool:
        path = self._resolve(decorator)
        return path[-1] in COMPILERS.get(path[0], ())


def _string_lines(tree: ast.AST) -> set[int]:
    """The lines that have a string, or a part of one, and no name."""
    strings: set[int] = set()
    others: set[int | None] = set()
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.JoinedStr) or (
            isinstance(node, ast.Constant) and isinstance(node.value, (str, bytes))
        ):
            strings.update(_span(node))
            continue
        if isinstance(node, (ast.stmt, ast.Name)):
            others.add(node.lineno)
        elif isinstance(node, ast.Attribute):
            others.add(node.end_lineno)
        waiting.extend(ast.iter_child_nodes(node))
    return strings - others


class HostLines:
    """A file that is not Python has none."""

    def __init__(self, path: str) -> None:
        # The program gets the compiler's warnings anyway. `catch_warnings` is not for threads.
        warnings.filterwarnings("ignore", module=FILE_NAME)
        try:
            with open(path, "rb") as file:
                tree = ast.parse(file.read(), FILE_NAME)
            self._code = set(_code_lines(compile(tree, FILE_NAME, "exec", dont_inherit=True)))
        except (OSError, SyntaxError, ValueError, RecursionError):
            tree, self._code = ast.parse(""), set()
        compilers = _Compilers(tree)
        functions = [node for node in ast.walk(tree) if isinstance(node, FUNCTIONS)]
        kernels = [f for f in functions if any(map(compilers.include, f.decorator_list))]
        # After `on_gpu = kernel(add)` the host may still call `add`, but its `def` is the kernel's.
        wrapped = {
            node.args[0].id
            for node in ast.walk(tree)
            if isinstance(node, ast.Call) and compilers.include(node.func)
            if node.args and isinstance(node.args[0], ast.Name)
        }
        self._functions = [_span(function) for function in functions]
        self._foreign = _string_lines(tree).union(*map(_span, kernels))
        self._foreign.update(f.lineno for f in functions if f.name in wrapped)

    def place(self, line: int) -> int | None:
        """A line with no code stands for the next of its function that has some."""
        around = [span for span in self._functions if line in span]
        scope = min(around, key=len, default=range(max(self._code, default=0) + 1))
        for candidate in range(line, scope.stop):
            if candidate in self._foreign:
                break
            if candidate in self._code:
                return candidate
        return None
