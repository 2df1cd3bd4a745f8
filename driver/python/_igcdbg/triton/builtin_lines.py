"""Gives a line to each 2-D block access and each dpas.

Triton calls IGC's built-ins for these with no location, so a fault would be reported at whatever
line came before. The instructions that pack and unpack their data do have the location of the
`tl.load`, `tl.store` or `tl.dot`. Locations do not affect the code.
"""

from __future__ import annotations

import re
from typing import Iterable

from . import versions

_CALL = re.compile(
    r" +(?:(%\S+) = )?(?:tail )?call [^@]*@[^(]*?"
    r"(?:(?i:2d_?block_?(read|load|write|store))|matrix_mad|MatrixMultiplyAccumulate)[^(]*\((.*)\)"
)
_LOCATION = re.compile(r", !dbg !\d+")
_VALUE = re.compile(r"%[\w.$-]+")


def _location(lines: Iterable[str], pattern: str) -> str:
    """That of the first line in this basic block that matches; empty if there is none."""
    search = re.compile(pattern).search
    for line in lines:
        if not line.startswith(" "):
            break
        if search(line):
            found = _LOCATION.search(line)
            return found[0] if found else ""
    return ""


def _find_location(lines: list[str], at: int, call: re.Match[str]) -> str:
    result, access, arguments = call.groups("")
    before = (lines[i] for i in range(at - 1, -1, -1))
    after = (lines[i] for i in range(at + 1, len(lines)))
    operands = "|".join(map(re.escape, _VALUE.findall(arguments)))
    if access.lower() in ("write", "store"):
        return _location(before, rf"^ +store .*, ptr ({operands}),")
    if not result:
        return _location(after, rf"= load .*, ptr ({operands}),")
    user = rf"= (extractelement|shufflevector|bitcast|.*\bcall) .*{re.escape(result)}[, )]"
    maker = rf"^ +({operands}) = (insertelement|bitcast|.*\bcall) "
    return _location(after, user) or _location(before, maker)


def add_locations(llir: str) -> str:
    lines = llir.split("\n")
    calls = [(at, call) for at, call in enumerate(map(_CALL.match, lines)) if call]
    # In a chain of dpas, only the last or the first may have such a neighbour.
    for at, call in calls[::-1] + calls:
        if not _LOCATION.search(lines[at]):
            lines[at] += _find_location(lines, at, call)
    return "\n".join(lines)


def install() -> None:
    versions.wrap_stage("llir", lambda make_llir, *given: add_locations(str(make_llir(*given))))
