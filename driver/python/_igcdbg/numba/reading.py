"""Adds our statements while Numba turns a function's bytecode into its IR."""

from __future__ import annotations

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


def is_plain_data(value: object) -> bool:
    if isinstance(value, tuple):
        return len(value) > 0 and all(map(is_plain_data, value))
    return isinstance(value, (numbers.Number, numpy.bool_))


class NotingInterpreter(Interpreter):
    def interpret(self, code: Any) -> Any:
        self._code = code.func_id.code
        self._steps = line_events.find(self._code)
        self._offsets = [step.offset + SHIFT for step in self._steps]
        self._enter = Enter(self._code, self.loc)
        return super().interpret(code)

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
        elif isinstance(last, ir.Assign) and isinstance(last.value, (ir.Global, ir.FreeVar)):
            if is_plain_data(last.value.value):
                self._enter.constants[last.value.name] = last.value.value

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


def release_functions(func_ir: Any) -> None:
    """Numba cannot compile a nested function that is still in use once its calls are inlined."""
    for block in func_ir.blocks.values():
        for store in block.find_insts(Store):
            if store.var is not None and _is_function(func_ir, store.var.name, set()):
                store.var = None


def _is_function(func_ir: Any, name: str, seen: set[str]) -> bool:
    seen.add(name)
    return any(
        value.name not in seen and _is_function(func_ir, value.name, seen)
        if isinstance(value, ir.Var)
        else isinstance(value, ir.Expr) and value.op == "make_function"
        for value in func_ir._definitions.get(name, ())
    )
