"""Gives a line to each 2-D block access and each dpas.

Triton calls IGC's built-ins for these with no location, so a fault would be reported at whatever
line came before. The instructions that pack and unpack their data do have the location of the
`tl.load`, `tl.store` or `tl.dot`. Locations do not affect the code.
"""

from __future__ import annotations

import re
from typing import Any, Iterable

from . import ir_text, versions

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


def _folded_dots(ttgir: str, llir: str) -> list[str]:
    """The positions of a function's own dots of which LLVM has left nothing but the dpas."""
    aliases = set(re.findall(r"(?m) tt\.dot .* loc\((#loc\d*)\)$", ttgir))
    places = re.findall(r'(?m)^(#loc\d*) = loc\(".*":(\d+):(\d+)\)$', ttgir)
    dots = [f"line: {line}, column: {column}," for name, line, column in places if name in aliases]
    return [dot for dot in dots if dot not in llir]


def add_locations(ttgir: str, llir: str) -> str:
    lines = llir.split("\n")
    calls = [(at, call) for at, call in enumerate(map(_CALL.match, lines)) if call]
    # In a chain of dpas, only the last or the first may have such a neighbour.
    for at, call in calls[::-1] + calls:
        if not _LOCATION.search(lines[at]):
            lines[at] += _find_location(lines, at, call)
    bare = [at for at, call in calls if not call[2] and not _LOCATION.search(lines[at])]
    dots = _folded_dots(ttgir, llir) if bare else []
    functions = re.findall(r"(?m)^define .* !dbg (!\d+)", llir) if bare else []
    if len(dots) == len(functions) == 1:
        node = ir_text.next_node(llir)
        lines.append(f"!{node} = !DILocation({dots[0]} scope: {functions[0]})\n")
        for at in bare:
            lines[at] += f", !dbg !{node}"
    return "\n".join(lines)


def _make_llir(make_llir: Any, module: Any, metadata: dict[str, Any]) -> str:
    # Lowering changes the module.
    ttgir = str(module)
    return add_locations(ttgir, str(make_llir(module, metadata)))


def install() -> None:
    versions.wrap_stage("llir", _make_llir)
