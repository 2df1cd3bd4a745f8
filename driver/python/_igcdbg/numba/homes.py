"""Gives each Python variable one stack slot, its home, and works out what that holds where.

Numba has a slot for each assignment and each phi of a variable, its versions, and clears each after
its last use. A home is written at every assignment and at no other time, as a Python frame is.
"""

from __future__ import annotations

from types import CodeType
from typing import Any

from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks
from numba_dpex.core.types import IntEnumLiteral
from numba_dpex.core.types.kernel_api.index_space_ids import GroupType, ItemType, NdItemType

from .statements import RETURN_VALUE, Enter, Leave, Line, Store, variable_of

# What a home holds. dwarf/model/model.h has the first three too, as a guard's values. HIDDEN is a
# value that the home's type cannot show, and UNKNOWN depends on the path or on the value.
UNASSIGNED, ASSIGNED, HIDDEN, UNKNOWN = range(4)
# A guard is never UNKNOWN. It has this in the place of HIDDEN if the value is None.
IS_NONE = 3

# These stand for the work item itself, and hold no data.
HANDLES = (ItemType, NdItemType, GroupType)
# A string exists only in the type of its variable: numba-dpex has no layout for one.
NO_DATA = (types.Dummy, types.Optional, types.Omitted, types.UnicodeType)


class Home:
    def __init__(self, name: str, frame: Frame, line: int, number: int) -> None:
        self.name, self.frame, self.line, self.number = name, frame, line, number
        self.stored_types: list[Any] = []
        # None if it is never given data.
        self.type: Any = None
        # All the homes of its variable, which has several if no one type shows all its values.
        self.family = [self]


class Frame:
    """The function itself, or one call that Numba has inlined."""

    def __init__(self, enter: Enter, caller: Frame | None, call_line: int) -> None:
        self.code: CodeType = enter.code
        self.name, self.constants = enter.name, enter.constants
        self._captured = enter.captured
        self.caller, self.call_line = caller, call_line
        self.homes: dict[str, Home] = {}

    def owner_of(self, name: str) -> Frame:
        """The frame that has the variable: for a free one, that of the function around this."""
        frame: Frame | None = self
        code = self.code
        while frame and name in code.co_freevars:
            frame = frame.caller
            if frame and any(constant is code for constant in frame.code.co_consts):
                code = frame.code
        return frame or self

    def captured(self, name: str) -> Any:
        """The value of a free variable of a function that has returned, if it is plain data."""
        frame, code = self, self.code
        value = self._captured.get(name)
        while value is None and frame.caller and name in code.co_freevars:
            frame = frame.caller
            if any(constant is code for constant in frame.code.co_consts):
                code, value = frame.code, frame._captured.get(name)
        return value


def _exact_bits(number: Any) -> int:
    """The size of the largest integer up to which a type has them all."""
    if isinstance(number, types.Integer):
        return int(number.bitwidth - number.signed)
    real = getattr(number, "underlying_float", number)
    return {16: 11, 32: 24, 64: 53}[real.bitwidth]


def exact_range(number: Any) -> tuple[int, int]:
    if isinstance(number, types.Integer):
        return number.minval, number.maxval
    return -(2 ** _exact_bits(number)), 2 ** _exact_bits(number)


def converts_exactly(source: Any, target: Any) -> bool:
    """Whether every value of one type is also one of the other."""
    if isinstance(source, types.IntegerLiteral) and isinstance(
        target, (types.Float, types.Complex)
    ):
        return bool(abs(source.literal_value) <= 2 ** _exact_bits(target))
    source, target = types.unliteral(source), types.unliteral(target)
    if source == target or isinstance(source, types.Boolean) and isinstance(target, types.Number):
        return True
    if isinstance(source, types.BaseAnonymousTuple) and isinstance(target, types.BaseTuple):
        return len(source) == len(target) and all(map(converts_exactly, source, target))
    if isinstance(source, types.Array) and type(source) is type(target):
        # numba-dpex gives an array in Fortran order false strides; only its type makes up for it.
        return bool(source.layout == "C" and source.copy(layout="A") == target)
    kinds = (types.Integer, types.Float, types.Complex)
    if not isinstance(source, kinds) or not isinstance(target, kinds):
        return False
    if isinstance(target, types.Integer):
        is_kind = isinstance(source, types.Integer) and target.signed >= source.signed
    else:
        is_kind = isinstance(target, types.Complex) or not isinstance(source, types.Complex)
    return is_kind and _exact_bits(source) <= _exact_bits(target)


def outcome(source: Any, target: Any) -> int:
    """What a home of type `target` holds after a value of type `source` is assigned."""
    if target is None or not _is_data(unless_none(source)):
        return HIDDEN
    if isinstance(source, types.Optional):
        return HIDDEN if outcome(source.type, target) == HIDDEN else UNKNOWN
    if converts_exactly(source, target):
        return ASSIGNED
    is_checked = isinstance(source, types.Integer) and isinstance(target, types.Number)
    return UNKNOWN if is_checked else HIDDEN


def unless_none(kind: Any) -> Any:
    """The type of a value that may be None, for when it is not."""
    return kind.type if isinstance(kind, types.Optional) else kind


def _is_data(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return len(kind) > 0 and all(map(_is_data, kind))
    if kind is None or isinstance(kind, (IntEnumLiteral, *HANDLES)):
        return False
    return not isinstance(types.unliteral(kind), NO_DATA)


def _choose_type(typing_context: Any, stored: list[Any]) -> Any:
    """A debugger's variable has one type. This is the one that shows the most assignments."""
    kinds = filter(_is_data, map(unless_none, stored))
    own = list(dict.fromkeys(map(types.unliteral, kinds)))
    if len(own) <= 1:
        return own[0] if own else None
    unified = (typing_context.unify_types(a, b) for a in own for b in own if a != b)
    choices = own + [kind for kind in unified if kind is not None and _is_data(kind)]
    score = {ASSIGNED: 3, UNKNOWN: 2, HIDDEN: 0}
    return max(choices, key=lambda kind: sum(score[outcome(each, kind)] for each in stored))


class State:
    """What is known at one point in the code, whichever path led there."""

    def __init__(self, holds: bytes | bytearray, mirrors: dict[str, Home]) -> None:
        # By the number of a home.
        self.holds = bytearray(holds)
        # The versions whose value, converted to its type, is the one in a home.
        self.mirrors = dict(mirrors)
        # The versions that were copied from another in this block, and from which.
        self.copies: dict[str, str] = {}

    def copy(self) -> State:
        return State(self.holds, self.mirrors)

    def merge(self, other: State) -> bool:
        """Keeps what is also true of the other. Returns whether that changed anything."""
        before = self.holds, len(self.mirrors)
        if self.holds != other.holds:
            self.holds = bytearray(
                a if a == b else UNKNOWN for a, b in zip(self.holds, other.holds)
            )
        self.mirrors = {v: home for v, home in self.mirrors.items() if other.mirrors.get(v) is home}
        return before != (self.holds, len(self.mirrors))


class Layout:
    """The frames and homes of one function. A position is a block's label and an index in it."""

    def __init__(self, blocks: dict[int, Any], typemap: Any, typing_context: Any) -> None:
        self._blocks, self._typemap = blocks, typemap
        self._graph = compute_cfg_from_blocks(blocks)
        self.frames: list[Frame] = []
        self.homes: list[Home] = []
        # What each Enter, Leave, Line and Store is about.
        self.frame_at: dict[tuple[int, int], Frame] = {}
        self.home_at: dict[tuple[int, int], Home] = {}
        # The frame and the line in which each block begins. There is none before the first Line.
        self.place_at: dict[int, tuple[Frame, int] | None] = {}
        self._home_of: dict[str, Home] = {}
        self._find_frames()
        for home in self.homes:
            home.type = _choose_type(typing_context, home.stored_types)
            self._split(home)
        self.state_at = self._find_states()

    def _find_frames(self) -> None:
        pending: list[tuple[int, Frame | None, tuple[Frame, int] | None]]
        pending = [(min(self._blocks), None, None)]
        while pending:
            label, frame, place = pending.pop()
            if label in self.place_at:
                continue
            self.place_at[label] = place
            for index, note in enumerate(self._blocks[label].body):
                if isinstance(note, Enter):
                    caller = None if note.is_outermost else frame
                    frame = Frame(note, caller, place[1] if place else note.loc.line)
                    self.frames.append(frame)
                if frame is None:
                    continue
                self.frame_at[label, index] = frame
                if isinstance(note, Store):
                    self._add_store((label, index), frame, note)
                elif isinstance(note, Line):
                    place = frame, note.loc.line
                elif isinstance(note, Leave) and frame.caller:
                    place = frame.caller, frame.call_line
                    frame = frame.caller
            pending += [(after, frame, place) for after, _ in self._graph.successors(label)]

    def _add_store(self, position: tuple[int, int], frame: Frame, note: Store) -> None:
        frame = frame.owner_of(note.name)
        if note.name not in frame.homes:
            frame.homes[note.name] = Home(note.name, frame, note.loc.line, len(self.homes))
            self.homes.append(frame.homes[note.name])
        home = self.home_at[position] = frame.homes[note.name]
        home.line = min(home.line, note.loc.line)
        home.stored_types.append(note.var and self._typemap[note.var.name])
        if note.var is not None and note.name != RETURN_VALUE:
            self._home_of.setdefault(variable_of(note.var.name), home)

    def _split(self, home: Home) -> None:
        """Adds a home for the values that this one cannot show. The loop over them comes to it."""
        rest = [kind for kind in home.stored_types if outcome(kind, home.type) == HIDDEN]
        if len(rest) == len(home.stored_types) or not any(map(_is_data, map(unless_none, rest))):
            return
        name = f"{home.family[0].name}#{len(home.family)}"
        other = home.frame.homes[name] = Home(name, home.frame, home.line, len(self.homes))
        other.stored_types, other.family = rest, home.family
        home.family.append(other)
        self.homes.append(other)

    def home_for(self, position: tuple[int, int], var: ir.Var | None) -> Home:
        """Which home of its variable a Store goes to."""
        family, kind = self.home_at[position].family, var and self._typemap[var.name]
        return next((home for home in family if outcome(kind, home.type) != HIDDEN), family[0])

    def _find_states(self) -> dict[int, State]:
        states = {min(self._blocks): State(bytes(len(self.homes)), {})}
        order = self._graph.topo_order()
        changed = set(states)
        while changed:
            for label in order:
                if label not in changed:
                    continue
                changed.remove(label)
                state = states[label].copy()
                for index, statement in enumerate(self._blocks[label].body):
                    self.advance(state, (label, index), statement)
                for after, _ in self._graph.successors(label):
                    if after not in states:
                        states[after] = state.copy()
                    elif not states[after].merge(state):
                        continue
                    changed.add(after)
        return states

    def advance(self, state: State, position: tuple[int, int], statement: Any) -> None:
        """Takes the state past one statement."""
        if isinstance(statement, ir.Assign):
            self._assign(state, statement)
        elif isinstance(statement, Enter) or (
            isinstance(statement, Leave) and self.frame_at[position].caller
        ):
            for home in self.frame_at[position].homes.values():
                state.holds[home.number] = UNASSIGNED
        elif position in self.home_at:
            self._store(state, self.home_for(position, statement.var), statement.var)

    def _store(self, state: State, home: Home, var: ir.Var | None) -> None:
        for other in home.family:
            state.holds[other.number] = HIDDEN
        held = state.holds[home.number] = outcome(var and self._typemap[var.name], home.type)
        state.mirrors = {v: other for v, other in state.mirrors.items() if other is not home}
        if (
            var is None
            or held == HIDDEN
            or self._home_of.get(variable_of(var.name)) not in home.family
        ):
            return
        state.mirrors[var.name] = home
        # Numba puts the copy for a phi right after the assignment, and so before its Store.
        for copy, source in state.copies.items():
            if source == var.name and self._stays_mirror(source, copy, home):
                state.mirrors[copy] = home

    def _stays_mirror(self, source: str, copy: str, home: Home) -> bool:
        kind = self._typemap[copy]
        if kind == home.type:
            return True
        return converts_exactly(self._typemap[source], kind) and outcome(kind, home.type) != HIDDEN

    def _assign(self, state: State, assign: ir.Assign) -> None:
        target = assign.target.name
        if variable_of(target) not in self._home_of:
            return
        source = assign.value.name if isinstance(assign.value, ir.Var) else ""
        home = state.mirrors.get(source)
        state.mirrors.pop(target, None)
        state.copies = {a: b for a, b in state.copies.items() if target not in (a, b)}
        if variable_of(source) == variable_of(target):
            state.copies[target] = source
            if home and self._stays_mirror(source, target, home):
                state.mirrors[target] = home
        elif home := self.home_to_clear(state, assign):
            state.mirrors[target] = home

    def home_to_clear(self, state: State, assign: ir.Assign) -> Home | None:
        """Numba reads a variable that has no value as zero, so a phi takes in a null. If the home
        is given that too, the phi mirrors it on every path."""
        is_null = isinstance(assign.value, ir.Expr) and assign.value.op == "null"
        home = self._home_of.get(variable_of(assign.target.name)) if is_null else None
        if not home or state.holds[home.number] != UNASSIGNED or home in state.mirrors.values():
            return None
        return home if self._typemap[assign.target.name] == home.type else None
