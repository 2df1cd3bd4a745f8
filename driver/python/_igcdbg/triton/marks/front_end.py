"""Makes Triton's code generator add marks, and store each assigned value in its variable's home.

The stores are written in Triton's own language, so that Triton deals with layouts.
"""

from __future__ import annotations

import ast
import math
import os
import sys
import threading
from typing import Any

import triton
import triton.language as tl
from triton.compiler import code_generator

from . import block_pointers
from .build import FIRST_LINE, RESULT, Build, Closing, Frame, Home, Opening, Place, Variable
from .values import Layout, number_bytes, shape_of, stored_dtype

SYMBOL = "igcdbg_mark_"
_LIBRARY = os.path.join(os.path.dirname(triton.__file__), "")
_PlainGenerator = code_generator.CodeGenerator
_plain_mangle = code_generator.mangle_fn


class Compiling(threading.local):
    # None unless this thread is making a marked build.
    build: Build | None = None
    # While a marked function makes a call that is to be marked too: the caller, and its arguments.
    call: tuple[Generator, dict[str, Any]] | None = None


compiling = Compiling()


def _assigned_names(target: ast.AST) -> list[str]:
    if isinstance(target, (ast.Tuple, ast.List)):
        return [name for item in target.elts for name in _assigned_names(item)]
    if isinstance(target, (ast.Subscript, ast.Attribute, ast.Starred)):
        return _assigned_names(target.value)
    return [target.id] if isinstance(target, ast.Name) else []


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _last_line(statement: ast.stmt) -> int:
    """That of its header, if it has a body."""
    header = getattr(statement, "test" if hasattr(statement, "test") else "iter", statement)
    return (header if hasattr(statement, "body") else statement).end_lineno or statement.lineno


def _offsets_source(shape: list[int]) -> str:
    terms = ["0"]
    for axis, extent in enumerate(shape):
        index = ", ".join(":" if other == axis else "None" for other in range(len(shape)))
        terms.append(f"tl.arange(0, {extent})[{index},] * {math.prod(shape[axis + 1 :])}")
    return " + ".join(terms)


class Generator(code_generator.CodeGenerator):
    """There is one for each function that is compiled. With no `frame`, it changes nothing."""

    frame: Frame | None = None
    # The innermost that is being compiled.
    node: Any = None
    lscope: dict[str, Any]

    def __new__(cls, *arguments: Any, **options: Any) -> Any:
        """A plain build has Triton's own, which then keeps its frames out of a traceback."""
        return super().__new__(cls) if compiling.build else _PlainGenerator(*arguments, **options)

    def emit(self, source: str, **names: Any) -> Any:
        """Compiles an expression that sees only `tl` and those names."""
        scope, frame = self.lscope, self.frame
        self.lscope, self.frame = {"tl": tl, **names}, None
        try:
            return self.visit(ast.parse(source, mode="eval").body)
        finally:
            self.lscope, self.frame = scope, frame

    def pointer_to(self, address: int, dtype: Any) -> Any:
        return self.emit(f"tl.full((), {address}, tl.int64).to(kind)", kind=tl.pointer_type(dtype))

    def _mark(self, mark: Place | Opening | Closing) -> None:
        """Calls a function that does not exist; `lowering` puts the mark's code in its place. The
        barrier keeps LLVM's jump threading from making a copy for only some work items."""
        number = self.build.add_mark(mark)
        self.emit("tl.debug_barrier()")
        builder, location = self.builder, self.builder.get_loc()
        builder.set_loc(self.file_name, FIRST_LINE + number, 0)
        builder.create_extern_elementwise(
            "", "", f"{SYMBOL}{number}", [builder.get_int32(0)], builder.get_int32_ty(), False
        )
        builder.set_loc(location)

    def _arrive(self, frame: Frame, node: ast.stmt, is_event: bool = True) -> None:
        line, last = self.begin_line + node.lineno, self.begin_line + _last_line(node)
        last = min([last, *(other - 1 for other in frame.lines if other > line)])
        self.place = Place(frame, line, is_event, dict(frame.current), last - line)
        self._mark(self.place)

    def _store(self, address: int, tensor: Any) -> None:
        dtype = stored_dtype(tensor.dtype)
        self.emit(
            f"tl.store(home + ({_offsets_source(shape_of(tensor))}), value.to(dtype))",
            home=self.pointer_to(address, dtype),
            value=tensor,
            dtype=dtype,
        )

    def _assign(self, frame: Frame, values: dict[str, Any], node: ast.stmt) -> None:
        is_entry = isinstance(node, ast.FunctionDef)
        variables = []
        assigned: list[tuple[Home, Layout]] = []
        for name, value in values.items():
            variable = Variable(name, self.begin_line + node.lineno, is_entry)
            variables.append(frame.variables.setdefault(name, variable))
            layout = Layout(value)
            frame.current[name] = home = self.build.find_home(variables[-1], layout)
            variables[-1].origins |= layout.origins if layout.type else {None}
            if layout.type:
                assigned.append((home, layout))
                self.build.stored_bytes += layout.size
        self._mark(Opening(variables, frame if is_entry else None))
        for home, layout in assigned:
            for offset, tensor in layout.tensors:
                self._store(home.address + offset, tensor)
        self._mark(Closing(assigned))

    def _assign_targets(self, frame: Frame, statement: ast.stmt) -> None:
        targets = getattr(statement, "targets", None) or [getattr(statement, "target", statement)]
        names = [name for target in targets for name in _assigned_names(target)]
        values = {name: self.lscope[name] for name in names if name in self.lscope}
        if values:
            self._assign(frame, self.block_pointers.assigned(values, statement), statement)

    def _visit_return(self, frame: Frame, statement: ast.Return) -> None:
        if statement.value is None:
            self.visit(statement)
            return
        self.lscope[RESULT] = value = self.visit(statement.value)
        self._assign(frame, self.block_pointers.assigned({RESULT: value}, statement), statement)
        name = ast.copy_location(ast.Name(RESULT, ast.Load()), statement)
        self.visit(ast.copy_location(ast.Return(name), statement))
        del self.lscope[RESULT]

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        call, compiling.call = compiling.call, None
        if compiling.build and (call or self.is_kernel):
            self.build = compiling.build
            inner = (each for each in ast.walk(node) if isinstance(each, ast.stmt))
            lines = {self.begin_line + each.lineno for each in inner if not _is_docstring(each)}
            first, *others = sorted(lines)
            self.frame = Frame(node.name, self.file_name, first, call and call[0].place, others)
            self.block_pointers = block_pointers.Tracker(self, self.frame, call)
            self.enclosing: ast.stmt = node
            self.noinline = False
        return super().visit_FunctionDef(node)

    def visit_compound_statement(self, statements: Any) -> None:
        frame = self.frame
        if not frame:
            super().visit_compound_statement(statements)
            return
        enclosing = self.enclosing
        if isinstance(enclosing, ast.FunctionDef):
            names = [parameter.arg for parameter in enclosing.args.args]
            values = self.block_pointers.passed({name: self.lscope[name] for name in names})
            self._assign(frame, values, enclosing)
        elif isinstance(enclosing, ast.For):
            self._assign_targets(frame, enclosing)
        # As in Python, the statements of one line have one event.
        line = 0 if isinstance(enclosing, ast.FunctionDef) else enclosing.lineno
        for statement in statements:
            self.enclosing = statement
            if _is_docstring(statement):
                continue
            self._arrive(frame, statement, is_event=statement.lineno != line)
            line = statement.lineno
            if isinstance(statement, ast.Return):
                self._visit_return(frame, statement)
                break
            self.visit(statement)
            if isinstance(statement, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
                self._assign_targets(frame, statement)
        self.enclosing = enclosing
        if isinstance(enclosing, (ast.For, ast.While)):
            self._arrive(frame, enclosing)

    def visit(self, node: Any) -> Any:
        outer, self.node = self.node, node
        value = super().visit(node)
        self.node = outer
        if self.frame and isinstance(node, ast.expr):
            self.block_pointers.note(node, value)
            if isinstance(node, ast.Name) and isinstance(value, tl.constexpr):
                if self.gscope.get(node.id) is value and (number := number_bytes(value.value)):
                    self.frame.constants[node.id] = number
        return value

    def call_JitFunction(self, function: Any, *arguments: Any, **options: Any) -> Any:
        """A function that `tl.reduce` or the like calls works on single elements, in a place where
        no barrier can stand. It is not marked."""
        frame = self.frame
        is_direct = sys._getframe(1).f_globals is vars(code_generator)
        is_users = not function.fn.__code__.co_filename.startswith(_LIBRARY)
        if not (frame and is_direct and is_users):
            return super().call_JitFunction(function, *arguments, **options)
        compiling.call = self, {**dict(zip(function.arg_names, arguments[0])), **arguments[1]}
        try:
            result = super().call_JitFunction(function, *arguments, **options)
        finally:
            compiling.call = None
        self._arrive(frame, self.enclosing, is_event=False)
        return result


def _mangle(*arguments: Any, **options: Any) -> str:
    """Each marked call gets a copy of its function, which then has one frame."""
    name: str = _plain_mangle(*arguments, **options)
    return f"{name}_{len(compiling.call[0].build.marks)}" if compiling.call else name


def install() -> None:
    code_generator.CodeGenerator = Generator
    code_generator.mangle_fn = _mangle
