"""Turns our statements into code: a store to a home for each assignment, and a store that does
nothing for each line event, so that every event has an instruction to stop at."""

from __future__ import annotations

from typing import Any

from llvmlite import ir as llvm
from numba.core import debuginfo, ir, lowering, types

from . import speed
from .describing import Description, definition_line
from .homes import (
    ASSIGNED,
    HIDDEN,
    IS_NONE,
    UNASSIGNED,
    UNKNOWN,
    Frame,
    Home,
    Layout,
    converts_exactly,
    exact_range,
    outcome,
)
from .statements import EdgeEvent, Enter, Leave, Line, Note, Store

BYTE, WORD = llvm.IntType(8), llvm.IntType(32)
Lower: Any = lowering.Lower

# The names in LLVM of all that KeepingLower has made.
kept_functions: set[str] = set()


class _Silent(debuginfo.DummyDIBuilder):
    """Keeps Numba from describing its versions and lines, while it lowers a statement."""

    def __init__(self) -> None:
        pass


class KeepingLower(Lower):
    def init(self) -> None:
        super().init()
        self._layout = Layout(self.func_ir.blocks, self.fndesc.typemap, self.context.typing_context)
        self._outermost = self._layout.frames[0]
        code = self._outermost.code
        self.defn_loc = ir.Loc(code.co_filename, definition_line(code))
        self.debuginfo = self.context.DIBuilder(self.module, code.co_filename, self.context, False)
        # The context is this function's own copy.
        self._plain_cast, self.context.cast = self.context.cast, self._cast
        self._literals_read: set[Any] = set()
        self._labels = {id(block): label for label, block in self.blocks.items()}

    def _compute_def_location(self) -> Any:
        """Numba would warn of a function that has no source file."""
        return self.func_ir.loc

    def setup_function(self, fndesc: Any) -> None:
        super().setup_function(fndesc)
        self.builder.__class__ = speed.ScalarBuilder

    def pre_lower(self) -> None:
        self.pyapi = None
        kept_functions.add(self.function.name)
        # An inlined call would share its scope with any other on its line.
        self.function.attributes.discard("alwaysinline")
        self.function.attributes.add("noinline")
        is_own = self._outermost.code is self.func_ir.func_id.code
        # numba-dpex takes the part before a dollar sign for the name.
        name = self.fndesc.qualname if is_own else f"{self._outermost.name}$"
        arguments = self.fndesc.args, self.fndesc.argtypes
        self.debuginfo.mark_subprogram(self.function, name, *arguments, self.defn_loc.line)
        self._description = Description(self.debuginfo, self.context, self._layout.frames)
        self._describer, self.debuginfo = self.debuginfo, _Silent()
        homes = [home for home in self._layout.homes if home.type is not None]
        self._slots = {home: self._pinned(self.context.get_value_type(home.type)) for home in homes}
        self._guards = {home: self._pinned(BYTE) for home in homes if self._needs_guard(home)}
        self._event_slots = {frame: self._pinned(WORD) for frame in self._layout.frames}

    def _pinned(self, layout: Any) -> Any:
        with self.builder.goto_entry_block():
            slot = self.builder.alloca(layout)
            speed.pin(self.builder, slot)
            return slot

    def _needs_guard(self, home: Home) -> bool:
        return any(outcome(kind, home.type) != ASSIGNED for kind in home.stored_types) or any(
            state.holds[home.number] == UNKNOWN for state in self._layout.state_at.values()
        )

    def post_lower(self) -> None:
        with self.builder.goto_entry_block(), debuginfo.suspend_emission(self.builder):
            for home, slot in self._slots.items():
                self._description.declare_home(self.builder, home, slot, self._guards.get(home))
            for frame, slot in self._event_slots.items():
                self._description.declare_records(self.builder, frame, slot)
        self._describer.finalize()

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        label = self._labels[id(block)]
        self._position = label, 0
        # Nothing is known of a block that cannot be reached, and nothing matters.
        self._state = self._layout.state_at.get(label, self._layout.state_at[self.firstblk]).copy()
        self._place = self._layout.place_at.get(label) or (self._outermost, self.defn_loc.line)
        self._locate()

    def _locate(self, place: tuple[Frame, int] | None = None, is_event: bool = False) -> None:
        frame, line = place or self._place
        holds = bytes(self._state.holds)
        self.builder.debug_metadata = self._description.location(frame, line, holds, is_event)

    def lower_inst(self, inst: Any) -> None:
        label, index = position = self._position
        self._position = label, index + 1
        if not isinstance(inst, Note):
            super().lower_inst(inst)
            if isinstance(inst, ir.Assign) and (
                home := self._layout.home_to_clear(self._state, inst)
            ):
                self.builder.store(self._slots[home].type.pointee(None), self._slots[home])
            self._layout.advance(self._state, position, inst)
        elif position in self._layout.frame_at:
            self._lower_note(inst, position)
            self._layout.advance(self._state, position, inst)
            self._locate()

    def _lower_note(self, note: Note, position: tuple[int, int]) -> None:
        frame = self._layout.frame_at[position]
        if isinstance(note, Enter):
            for home in frame.homes.values():
                self._set_guard(home, BYTE(UNASSIGNED))
        elif isinstance(note, Leave) and frame.caller:
            # The call needs an instruction at which its result can be seen.
            self.builder.store(WORD(0), self._event_slots[frame])
            self._place = frame.caller, frame.call_line
        elif isinstance(note, Line):
            self._place = frame, note.loc.line
            if note.is_event:
                self._emit_event(frame, note.loc.line)
        elif isinstance(note, EdgeEvent):
            self._lower_edge_event(frame, note)
        elif isinstance(note, Store):
            self._lower_store(self._layout.home_for(position, note.var), note.var)

    def _emit_event(self, frame: Frame, line: int) -> None:
        self._locate((frame, line), is_event=True)
        self.builder.store(WORD(line), self._event_slots[frame])
        self._locate((frame, line))

    def _lower_edge_event(self, frame: Frame, event: EdgeEvent) -> None:
        if event.var is None:
            self._emit_event(frame, event.loc.line)
            self._place = frame, event.loc.line
            return
        name = event.var.name
        test = self.context.cast(self.builder, self.loadvar(name), self.typeof(name), types.boolean)
        with self.builder.if_then(test if event.when else self.builder.not_(test)):
            self._emit_event(frame, event.loc.line)

    def _set_guard(self, home: Home, held: Any) -> None:
        if home in self._guards:
            self.builder.store(held, self._guards[home])

    def _lower_store(self, home: Home, var: ir.Var | None) -> None:
        kind = var and self.typeof(var.name)
        held = outcome(kind, home.type)
        for other in home.family:
            if other is not home or held == HIDDEN:
                self._set_guard(other, BYTE(IS_NONE if kind == types.none else HIDDEN))
        if var is None or held == HIDDEN:
            return
        value, guard, optional = self.loadvar(var.name), BYTE(ASSIGNED), None
        if isinstance(kind, types.Optional):
            optional = self.context.make_helper(self.builder, kind, value)
            value, kind = optional.data, kind.type
        converted = self.context.cast(self.builder, value, kind, home.type)
        self.builder.store(converted, self._slots[home])
        if outcome(kind, home.type) == UNKNOWN:
            fits = self._fits(value, types.unliteral(kind), home.type)
            guard = self.builder.select(fits, guard, BYTE(HIDDEN))
        if optional is not None:
            guard = self.builder.select(optional.valid, guard, BYTE(IS_NONE))
        self._set_guard(home, guard)

    def _fits(self, value: Any, kind: Any, target: Any) -> Any:
        """Whether that integer is in the range in which the other type has them all."""
        low, high = exact_range(target)
        compare = self.builder.icmp_signed if kind.signed else self.builder.icmp_unsigned
        return self.builder.and_(
            compare(">=", value, value.type(max(low, kind.minval))),
            compare("<=", value, value.type(min(high, kind.maxval))),
        )

    def loadvar(self, name: str) -> Any:
        """Reads the home where that has the same value, so that `set var` takes effect."""
        home, kind = self._state.mirrors.get(name), self.typeof(name)
        value = self.builder.load(self.getvar(name))
        if home and types.unliteral(kind) == home.type:
            value = self.builder.load(self._slots[home])
        elif home and isinstance(kind, (types.Number, types.Boolean)):
            value = self._read_number(home, kind, value)
        elif home and isinstance(kind, types.Optional) and kind.type == home.type:
            optional = self.context.make_helper(self.builder, kind, value)
            optional.data = self.builder.load(self._slots[home])
            value = optional._getvalue()
        if isinstance(kind, (types.IntegerLiteral, types.BooleanLiteral)):
            self._literals_read.add(value)
        return value

    def _read_number(self, home: Home, kind: Any, own: Any) -> Any:
        """From a home of another type. If the number did not fit there, its own copy counts."""
        value, held = self.builder.load(self._slots[home]), home.type
        if isinstance(held, types.Complex) and not isinstance(kind, types.Complex):
            value, held = self.builder.extract_value(value, 0), held.underlying_float
        value = self._plain_cast(self.builder, value, held, types.unliteral(kind))
        if converts_exactly(kind, home.type):
            return value
        if not isinstance(kind, types.Integer):
            return own
        fits = self._fits(own, types.unliteral(kind), home.type)
        return self.builder.select(fits, value, own)

    def _cast(self, builder: Any, value: Any, source: Any, target: Any) -> Any:
        """After `n = 3` Numba would use the 3 that is in the type of n, and not what was read."""
        is_number = isinstance(target, (types.Number, types.Boolean))
        if (
            is_number
            and not isinstance(target, types.Literal)
            and isinstance(value, llvm.Instruction)
            and value in self._literals_read
        ):
            source = types.unliteral(source)
        return self._plain_cast(builder, value, source, target)

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        self.builder.store(value, self.getvar(name))

    def delvar(self, name: str) -> None:
        """A kernel counts no references, so there is nothing to release."""
