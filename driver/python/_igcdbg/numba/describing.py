"""Writes the debug information of a function that has homes. dwarf/rebuild/kept.h reads it.

Scopes and variables are ordinary LLVM metadata. Two things for which that has no room are put where
they survive SPIR-V and IGC; docs/python.md has the format.
"""

from __future__ import annotations

import itertools
import linecache
import os
from types import CodeType
from typing import Any

import numpy
from llvmlite import ir as llvm
from numba.core import cgutils, types
from numba.np.numpy_support import as_dtype

from . import line_events
from .homes import HANDLES, Frame, Home
from .statements import RETURN_VALUE

FIRST_COLUMN = 2
COLUMN_LIMIT = 1 << 16


def definition_line(code: CodeType) -> int:
    """The line of `def`. A code object has that of the first decorator."""
    lines = linecache.getlines(code.co_filename)
    if code.co_name == "<lambda>":
        return code.co_firstlineno
    for number in range(code.co_firstlineno, len(lines) + 1):
        if lines[number - 1].split()[:1] == ["def"]:
            return number
    return code.co_firstlineno


def _lines_of(code: CodeType) -> set[int]:
    """Those that have code, also in the functions inside it."""
    lines = {step.line for step in line_events.find(code) if step.line is not None}
    return lines.union(*(_lines_of(each) for each in code.co_consts if isinstance(each, CodeType)))


def _line_before(code: CodeType) -> set[int]:
    """GDB moves a breakpoint to the next line that it knows, even out of a function that has not
    been compiled yet and into this one. Such breakpoints stay at the line that this returns."""
    lines = linecache.getlines(code.co_filename)[: code.co_firstlineno - 1]
    if not any(line.split()[:1] == ["def"] for line in lines):
        return set()
    count = len(lines)
    while count > 1 and lines[count - 2].strip()[:1] in "#" and lines[count - 1].strip()[:1] in "#":
        count -= 1
    return {count}


def _parameter_number(home: Home) -> int:
    code = home.frame.code
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return parameters.index(home.name) + 1 if home.name in parameters else 0


class Description:
    def __init__(self, builder: Any, context: Any, frames: list[Frame]) -> None:
        """`builder` is Numba's DIBuilder, which has described the function itself."""
        self._builder, self._context, self._module = builder, context, builder.module
        self._files: dict[Frame, Any] = {}
        self._scopes: dict[Frame, Any] = {}
        self._calls: dict[Frame, Any] = {}
        self._types: dict[Any, Any] = {}
        # Each distinct value of State.holds has a number.
        self._states: dict[bytes, int] = {}
        for frame in frames:
            self._add_scope(frame)

    def _add_scope(self, frame: Frame) -> None:
        folder, name = os.path.split(os.path.abspath(frame.code.co_filename))
        file = self._files[frame] = self._node("DIFile", directory=folder, filename=name)
        if not frame.caller:
            self._scopes[frame], self._calls[frame] = self._builder.subprograms[-1], None
            return
        # SPIR-V tells inlined calls apart only by their line, so each gets a function of its own.
        # llvmlite would share the node, were it not for the number in its name.
        line = definition_line(frame.code)
        fields = {"name": frame.name, "scope": file, "file": file, "line": line, "scopeLine": line}
        fields["type"] = self._node("DISubroutineType", types=self._module.add_metadata([None]))
        fields["linkageName"] = f"{frame.name}.{len(self._scopes)}"
        fields.update(isLocal=True, isDefinition=True, unit=self._builder.dicompileunit)
        self._scopes[frame] = self._module.add_debug_info("DISubprogram", fields, is_distinct=True)
        self._calls[frame] = self._location(frame.caller, frame.call_line, 0)

    def _node(self, kind: str, **fields: Any) -> Any:
        return self._module.add_debug_info(kind, fields)

    def _location(self, frame: Frame, line: int, column: int) -> Any:
        fields = {"scope": self._scopes[frame], "inlinedAt": self._calls[frame]}
        return self._node("DILocation", line=line, column=column, **fields)

    def location(self, frame: Frame, line: int, holds: bytes, is_event: bool) -> Any:
        state = self._states.setdefault(holds, len(self._states))
        column = FIRST_COLUMN + 2 * state + is_event
        if column >= COLUMN_LIMIT:
            raise OverflowError("more states than LLVM has columns")
        return self._location(frame, line, column)

    def _type(self, kind: Any) -> Any:
        if kind not in self._types:
            layout = self._context.get_value_type(kind)
            size = self._context.get_abi_sizeof(layout)
            model = self._context.data_model_manager[kind]
            self._types[kind] = (
                self._tuple_type(kind, layout, size)
                if isinstance(kind, types.BaseTuple)
                else self._builder._var_type(layout, size, datamodel=model)
            )
        return self._types[kind]

    def _offsets(self, kind: Any) -> list[int]:
        offsets, end = [], 0
        for layout in map(self._context.get_value_type, kind):
            offsets.append(end + -end % self._context.get_abi_alignment(layout))
            end = offsets[-1] + self._context.get_abi_sizeof(layout)
        return offsets

    def _tuple_type(self, kind: Any, layout: Any, size: int) -> Any:
        """Numba's own description forgets the padding, and whether elements are signed."""
        fields = {"name": f"{kind} ({layout})", "size": 8 * size}
        if isinstance(kind, types.BaseAnonymousTuple) and isinstance(layout, llvm.ArrayType):
            count = self._module.add_metadata([self._node("DISubrange", count=len(kind))])
            tag, element = llvm.DIToken("DW_TAG_array_type"), self._type(kind[0])
            return self._node(
                "DICompositeType", tag=tag, baseType=element, elements=count, **fields
            )
        names = getattr(kind, "fields", None) or [f"f{index}" for index in range(len(kind))]
        members = map(self._member, names, kind, self._offsets(kind))
        return self._struct(list(members), fields)

    def _member(self, name: str, kind: Any, offset: int = 0) -> Any:
        size = self._context.get_abi_sizeof(self._context.get_value_type(kind))
        fields = {"baseType": self._type(kind), "size": 8 * size, "offset": 8 * offset}
        return self._node("DIDerivedType", tag=llvm.DIToken("DW_TAG_member"), name=name, **fields)

    def _struct(self, members: list[Any], fields: dict[str, Any]) -> Any:
        tag, elements = llvm.DIToken("DW_TAG_structure_type"), self._module.add_metadata(members)
        return self._node("DICompositeType", tag=tag, elements=elements, **fields)

    def _declare(self, builder: Any, frame: Frame, slot: Any, **fields: Any) -> None:
        scope, file = self._scopes[frame], self._files[frame]
        variable = self._node("DILocalVariable", scope=scope, file=file, **fields)
        signature = llvm.FunctionType(llvm.VoidType(), [llvm.MetaDataType()] * 3)
        declare = cgutils.get_or_insert_function(self._module, signature, "llvm.dbg.declare")
        builder.debug_metadata = self._location(frame, fields["line"], 0)
        builder.call(declare, [slot, variable, self._node("DIExpression")])

    def declare_home(self, builder: Any, home: Home, slot: Any, guard: Any) -> None:
        frame, code = home.frame, home.frame.code
        number = _parameter_number(home)
        line = definition_line(code) if number else home.line
        kind = self._type(home.type)
        self._declare(builder, frame, slot, name=home.name, arg=number, line=line, type=kind)
        if guard is not None:
            kind = self._type(types.uint8)
            self._declare(builder, frame, guard, name=f"{home.name} guard", line=line, type=kind)

    def _bytes(self, kind: Any, value: Any) -> bytes:
        if not isinstance(kind, types.BaseTuple):
            return bytes(numpy.array(value, as_dtype(kind)).tobytes())
        data = b""
        for offset, part, element in zip(self._offsets(kind), kind, value):
            data = data.ljust(offset, b"\0") + self._bytes(part, element)
        return data.ljust(self._context.get_abi_sizeof(self._context.get_value_type(kind)), b"\0")

    def _records(self, frame: Frame) -> list[Any]:
        records = []
        for home in frame.homes.values():
            runs = itertools.groupby(holds[home.number] for holds in self._states)
            text = "".join(f" {held}*{len(list(run))}" for held, run in runs)
            records += [f"states {home.name}{text}"] * (home.type is not None)
        for name in frame.code.co_freevars:
            owner, depth = frame, 0
            while owner is not frame.owner_of(name) and owner.caller:
                owner, depth = owner.caller, depth + 1
            records += [f"free {name} {depth}"] * (depth > 0)
        lines = sorted(_lines_of(frame.code) | _line_before(frame.code))
        records += [f"lines fixed {' '.join(map(str, lines))}"]
        members = [self._member(record, types.uint8) for record in records]
        for home in frame.homes.values():
            if home.type is None and home.name != RETURN_VALUE:
                members.append(self._empty_variable(home))
        for name, value in frame.constants.items():
            members += self._constant(f"constant {name}", value)
        for name in frame.code.co_freevars:
            members += self._constant(f"captured {name}", frame.captured(name))
        return members

    def _constant(self, record: str, value: Any) -> list[Any]:
        """Nothing for a value that Numba has no numeric type for."""
        try:
            kind = types.unliteral(self._context.typing_context.resolve_value_type(value))
        except ValueError:
            return []
        if not _is_numbers(kind):
            return []
        return [self._member(f"{record} {self._bytes(kind, value).hex()}", kind)]

    def _empty_variable(self, home: Home) -> Any:
        """Such as `item` or a nested function. A debugger must still know its name."""
        kind = next((each for each in home.stored_types if isinstance(each, HANDLES)), None)
        base = self._struct([], {"name": str(kind), "size": 0}) if kind else None
        name = f"empty {home.name} {_parameter_number(home)}"
        return self._node(
            "DIDerivedType",
            tag=llvm.DIToken("DW_TAG_member"),
            name=name,
            baseType=base or self._type(types.uint8),
        )

    def declare_records(self, builder: Any, frame: Frame, slot: Any) -> None:
        """Comes last, when all states have their numbers."""
        members = [self._member("inlined" if frame.caller else "own", types.uint8)]
        members += self._records(frame)
        kind = self._struct(members, {"name": "$kept", "size": 32})
        self._declare(
            builder, frame, slot, name="$kept", line=definition_line(frame.code), type=kind
        )


def _is_numbers(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return all(map(_is_numbers, kind))
    return isinstance(kind, (types.Number, types.Boolean))
