"""Keeps every call of an inlined function in the debug information.

Up to 3.5, Triton's LLVM IR has only the outermost call of each chain, though the TTGIR has all.
So each chain gets a column of its own for that call on its way through, and is put back afterwards
in the form that later versions write. Locations do not affect the code.
"""

from __future__ import annotations

import os
import re
from typing import Any, NamedTuple

from . import ir_text, versions

# LLVM keeps 16 bits of a column.
FIRST_COLUMN, COLUMN_LIMIT = 1 << 15, 1 << 16

_ALIAS = re.compile(r"^(#loc\d*) = loc\((.*)\)$", re.MULTILINE)
_LOCATION = re.compile(
    r"^(!\d+ = (?:distinct )?)!DILocation\(line: \d+, column: (\d+), scope: (!\d+)(.*)\)$",
    re.MULTILINE,
)


class Position(NamedTuple):
    # With its escapes, which MLIR and LLVM write alike.
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f'"{self.file}":{self.line}:{self.column}'


def _chain_of(location: str, aliases: dict[str, str]) -> list[Position] | None:
    """The outermost call comes first. None if a part is of another kind, such as `unknown`."""
    if location in aliases:
        return _chain_of(aliases[location], aliases)
    if position := re.fullmatch(r'"([^"]*)":(\d+):(\d+)', location):
        return [Position(position[1], int(position[2]), int(position[3]))]
    if named := re.fullmatch(r'"[^"]*"\((.*)\)', location):
        return _chain_of(named[1], aliases)
    if call := re.fullmatch(r"callsite\((#loc\d*) at (#loc\d*)\)", location):
        callee, caller = (_chain_of(part, aliases) for part in call.groups())
        return callee and caller and caller + callee
    return None


def number_chains(ttgir: str) -> tuple[str, dict[int, tuple[Position, ...]]]:
    """The text with no chain of more than one call, and the calls that each column stands for."""
    aliases = dict(_ALIAS.findall(ttgir))
    columns: dict[tuple[Position, ...], int] = {}

    def shorten(alias: re.Match[str]) -> str:
        *calls, own = _chain_of(alias[1], aliases) or [Position("", 0, 0)]
        if len(calls) < 2 or FIRST_COLUMN + len(columns) == COLUMN_LIMIT:
            return alias[0]
        column = columns.setdefault(tuple(calls), FIRST_COLUMN + len(columns))
        return f"{alias[1]} = loc(callsite({own} at {calls[0]._replace(column=column)}))"

    return _ALIAS.sub(shorten, ttgir), {column: calls for calls, column in columns.items()}


def restore_chains(llir: str, chains: dict[int, tuple[Position, ...]]) -> str:
    first = ir_text.next_node(llir)
    added: dict[str, str] = {}

    def add(node: str) -> str:
        return added.setdefault(node, f"!{first + len(added)}")

    def lengthen(found: re.Match[str]) -> str:
        start, column, function, rest = found.groups()
        if int(column) not in chains:
            return found[0]
        outermost, *calls = chains[int(column)]
        node = f"line: {outermost.line}, column: {outermost.column}, scope: {function}{rest}"
        for call in calls:
            folder, name = os.path.split(call.file)
            file = add(f'!DIFile(filename: "{name}", directory: "{folder}")')
            block = add(f"!DILexicalBlockFile(scope: {function}, file: {file}, discriminator: 0)")
            caller = add(f"!DILocation({node})")
            node = f"line: {call.line}, column: {call.column}, scope: {block}, inlinedAt: {caller}"
        return f"{start}!DILocation({node})"

    llir = _LOCATION.sub(lengthen, llir)
    return llir + "".join(f"\n{name} = {node}" for node, name in added.items()) + "\n"


def _make_llir(make_llir: Any, module: Any, metadata: dict[str, Any]) -> Any:
    ttgir, chains = number_chains(str(module))
    if not chains:
        return make_llir(module, metadata)
    loss = "a frame between two others may lack its line"
    return restore_chains(ir_text.lower_edited(make_llir, module, metadata, ttgir, loss), chains)


def install() -> None:
    """The marked build describes its calls by itself."""
    if versions.keeps_every_call() or "IGCDBG_SESSION_DEBUG_BUILD" in os.environ:
        return
    versions.wrap_stage("llir", _make_llir)
    versions.extend_build_key(lambda: __name__)
