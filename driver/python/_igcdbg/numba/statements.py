"""Statements that we add to Numba's IR, to say what the interpreter would be doing there.

They go in as the bytecode is read, and ride through Numba's passes, which rename their variables
and inline them like any others. No pass removes a statement that it does not know, so a dead store
stays alive in the `Store` that follows it.
"""

from __future__ import annotations

from types import CodeType
from typing import Any

from numba.core import ir, ir_utils, typeinfer

RETURN_VALUE = "__return__"


def variable_of(version: str) -> str:
    """Numba calls the assignments and phis of `x` by the names `x`, `x.1`, `x.2` and so on."""
    return version.partition(".")[0]


class Note(ir.Stmt):
    """Changes nothing that the program computes. It reads at most one variable."""

    var: ir.Var | None = None
    loc: ir.Loc

    def __repr__(self) -> str:
        fields = (f"{name}={value}" for name, value in vars(self).items() if name != "loc")
        return f"{type(self).__name__}({', '.join(fields)})"


class Enter(Note):
    """A call begins. With `is_outermost` it is the kernel's own, whatever came before it."""

    def __init__(self, code: CodeType, loc: ir.Loc, is_outermost: bool = False) -> None:
        self.code, self.loc, self.is_outermost = code, loc, is_outermost
        self.name = code.co_name
        # The numbers that it takes from its module, and from a function that has returned.
        self.constants: dict[str, Any] = {}
        self.captured: dict[str, Any] = {}


class Leave(Note):
    """The call that began last returns."""

    def __init__(self, loc: ir.Loc) -> None:
        self.loc = loc


class Line(Note):
    """The code that follows is on the line of `loc`. With `is_event`, a tracer is called here."""

    def __init__(self, loc: ir.Loc, is_event: bool) -> None:
        self.loc, self.is_event = loc, is_event


class EdgeEvent(Note):
    """A tracer is called on the way out of this block: always, or if `var` is `when`."""

    def __init__(self, loc: ir.Loc, var: ir.Var | None = None, when: bool = True) -> None:
        self.loc, self.var, self.when = loc, var, when


class Store(Note):
    """The Python variable now has the value of `var`, or without one a value that is not data."""

    def __init__(self, name: str, var: ir.Var | None, loc: ir.Loc) -> None:
        self.name, self.var, self.loc = name, var, loc


def _visit_vars(note: Note, callback: Any, data: Any) -> None:
    if note.var is not None:
        note.var = ir_utils.visit_vars_inner(note.var, callback, data)


def register() -> None:
    for kind in (Enter, Leave, Line, EdgeEvent, Store):
        ir_utils.visit_vars_extensions[kind] = _visit_vars
        typeinfer.typeinfer_extensions[kind] = lambda note, inferer: None
