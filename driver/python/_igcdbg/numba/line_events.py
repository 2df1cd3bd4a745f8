"""Where CPython calls a trace function with a `line` event, worked out from the bytecode.

The event belongs to an edge between two instructions: it fires if their lines differ, or if the
edge goes backwards. So the head of a `for` loop has one when it is jumped to, and none when it is
reached from the `range(...)` on its own line.
"""

from __future__ import annotations

import dis
from types import CodeType
from typing import NamedTuple

NO_FALL_THROUGH = {
    *("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT", "JUMP_ABSOLUTE"),
    *("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE"),
}


class Step(NamedTuple):
    """One instruction."""

    offset: int
    # None for code that the compiler made up.
    line: int | None
    # Whether every edge into it fires.
    is_event: bool
    # The successors, by offset and line, into which its own edge fires though another's does not.
    edge_events: list[tuple[int, int]]


def _lines(code: CodeType) -> dict[int, int | None]:
    if hasattr(code, "co_lines"):
        return {at: line for begin, end, line in code.co_lines() for at in range(begin, end, 2)}
    starts, line = dict(dis.findlinestarts(code)), None
    return {at: (line := starts.get(at, line)) for at in range(0, len(code.co_code), 2)}


def find(code: CodeType) -> list[Step]:
    """The instructions that follow the function's `call` event, in order."""
    instructions = list(dis.get_instructions(code))
    names = [instruction.opname for instruction in instructions]
    instructions = instructions[names.index("RESUME") + 1 if "RESUME" in names else 0 :]
    lines = _lines(code)
    sources: dict[int, list[int]] = {instruction.offset: [] for instruction in instructions}
    for index, instruction in enumerate(instructions):
        if instruction.opcode in dis.hasjrel or instruction.opcode in dis.hasjabs:
            sources[instruction.argval].append(instruction.offset)
        if instruction.opname not in NO_FALL_THROUGH and index + 1 < len(instructions):
            sources[instructions[index + 1].offset].append(instruction.offset)

    steps = {offset: Step(offset, lines.get(offset), False, []) for offset in sources}
    for offset, before in sources.items():
        line = lines.get(offset)
        if line is None:
            continue
        firing = [source for source in before if source >= offset or lines.get(source) != line]
        if len(firing) == len(before):
            steps[offset] = steps[offset]._replace(is_event=True)
        else:
            for source in firing:
                steps[source].edge_events.append((offset, line))
    return list(steps.values())
