"""Adds our statements while Numba turns a function's bytecode into its IR."""

from __future__ import annotations

import collections
import contextlib
import enum
import numbers
from bisect import bisect_left
from typing import Any

import numpy
from numba.core import bytecode, interpreter, ir

from . import line_events
from .statements import RETURN_VALUE, EdgeEvent, Enter, Leave, Line, Store, variable_of

# Numba puts an instruction of its own before the first.
SHIFT = bytecode._FIXED_OFFSET
Interpreter: Any = interpreter.Interpreter
# What Numba can compile only by removing it.
UNSUPPORTED = ("make_function", "build_list", "build_set", "build_map")


def plain_data(value: Any) -> Any:
    """A number or a tuple of them, or else None. An enum's class is a tuple of its members."""
    if isinstance(value, enum.Enum):
        return plain_data(value.value)
    if isinstance(value, enum.EnumMeta):
        members: Any = value.__members__
        kind: Any = collections.namedtuple("Enum", members, rename=True)  # type: ignore[misc]
        return plain_data(kind(*members.values()))
    if isinstance(value, tuple):
        parts = [plain_data(part) for part in value]
        if parts and all(part is not None for part in parts):
            return getattr(value, "_make", tuple)(parts)
    return value if isinstance(value, (numbers.Number, numpy.bool_)) else None


def _captured_by(function: Any) -> dict[str, Any]:
    """A closure that Numba inlines has None in each cell."""
    captured = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with contextlib.suppress(ValueError):
            captured[name] = plain_data(cell.cell_contents)
    return {name: value for name, value in captured.items() if value is not None}


class NotingInterpreter(Interpreter):
    def interpret(self, code: Any) -> Any:
        self._code = code.func_id.code
        self._steps = line_events.find(self._code)
        self._offsets = [step.offset + SHIFT for step in self._steps]
        self._enter = Enter(self._code, self.loc)
        self._enter.captured = _captured_by(code.func_id.func)
        func_ir = super().interpret(code)
        release_unsupported(func_ir)
        return func_ir

    def _start_new_block(self, offset: int) -> None:
        if self.current_block is not None and not self.current_block.is_terminated:
            # Numba skips instructions that only change the stack, also at a block's end.
            self._note_steps_before(offset)
        super()._start_new_block(offset)
        self._next_step = bisect_left(self._offsets, offset)
        self._line: int | None = None

    def _note_steps_before(self, end: int) -> None:
        while self._next_step < len(self._steps) and self._offsets[self._next_step] < end:
            self._note_edges(self._note_step())

    def _note_step(self) -> line_events.Step:
        step = self._steps[self._next_step]
        self._next_step += 1
        if step.line is not None and (step.is_event or step.line != self._line):
            self.current_block.append(Line(self.loc.with_lineno(step.line), step.is_event))
            self._line = step.line
        return step

    def _note_edges(self, step: line_events.Step) -> None:
        block = self.current_block
        for target, line in step.edge_events:
            event = EdgeEvent(self.loc.with_lineno(line))
            last = block.terminator if block.is_terminated else None
            if isinstance(last, ir.Branch):
                event.var, event.when = last.cond, last.truebr == target + SHIFT
            block.body.insert(len(block.body) - block.is_terminated, event)

    def _dispatch(self, inst: Any, kws: dict[str, Any]) -> None:
        self._note_steps_before(inst.offset)
        is_step = self._offsets[self._next_step : self._next_step + 1] == [inst.offset]
        step = self._note_step() if is_step else None
        start = len(self.current_block.body)
        super()._dispatch(inst, kws)
        self._note_effect(inst, self.current_block.body[start:])
        if step:
            self._note_edges(step)

    def _note_effect(self, inst: Any, added: list[Any]) -> None:
        last = added[-1] if added else None
        if inst.opname in ("STORE_FAST", "STORE_DEREF") and isinstance(last, ir.Assign):
            self._note_store(variable_of(last.target.name), last.target)
            self._name_lambda(last)
        elif isinstance(last, ir.Return):
            self.current_block.insert_before_terminator(Store(RETURN_VALUE, last.value, self.loc))
            self.current_block.insert_before_terminator(Leave(self.loc))
        elif isinstance(last, ir.Assign) and isinstance(last.value, ir.Global):
            if (data := plain_data(last.value.value)) is not None:
                self._enter.constants[last.value.name] = data

    def _name_lambda(self, assign: ir.Assign) -> None:
        """It goes by the name of its variable, so that a breakpoint can be set on it."""
        source = assign.value.name if isinstance(assign.value, ir.Var) else None
        for value in self.definitions.get(source, ()):
            if getattr(value, "op", None) == "make_function" and value.code.co_name == "<lambda>":
                value.variable = variable_of(assign.target.name)

    def _note_store(self, name: str, var: ir.Var) -> None:
        self.current_block.append(Store(name, var, self.loc))

    def init_first_block(self) -> None:
        super().init_first_block()
        self.current_block.append(self._enter)
        for name in self.arg_names:
            self._note_store(name, self.current_scope.get(name))


def release_unsupported(func_ir: Any) -> None:
    """Lets Numba remove a nested function whose calls are inlined, or a list that is not used."""
    for block in func_ir.blocks.values():
        for store in block.find_insts(Store):
            if store.var is not None and _is_unsupported(func_ir, store.var.name, set()):
                store.var = None


def _is_unsupported(func_ir: Any, name: str, seen: set[str]) -> bool:
    seen.add(name)
    return any(
        value.name not in seen and _is_unsupported(func_ir, value.name, seen)
        if isinstance(value, ir.Var)
        else isinstance(value, ir.Expr) and value.op in UNSUPPORTED
        for value in func_ir._definitions.get(name, ())
    )
