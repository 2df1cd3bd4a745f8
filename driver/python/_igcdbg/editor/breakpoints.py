"""The host's breakpoints. Conditions, hit counts and messages are tested here, so that they act
as in a kernel: debugpy stops if either a condition or a hit count holds, forgets its counts at each
change to the file's breakpoints, and keeps only one breakpoint for a line."""

from __future__ import annotations

import os
from typing import Any, Callable, Dict

from .channel import Message
from .lines import HostLines

Names = Dict[str, Any]


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"


class Breakpoint:
    def __init__(self, wish: Message, line: int | None) -> None:
        self.id: int = wish["id"]
        self.is_on_function = "line" not in wish
        # The function, or the file. debugpy takes two paths of one file for the same.
        self.name: str = wish["name"] if self.is_on_function else os.path.realpath(wish["name"])
        self.line = line
        self.problem: str | None = None
        self._wish = wish
        self._hits = 0
        try:
            self._condition = compile(wish["condition"].strip() or "True", "<condition>", "eval")
            self._message = compile(f'rf"""{wish["message"]}\n"""', "<message>", "eval")
        except (SyntaxError, MemoryError, RecursionError) as error:
            self.problem = _describe(error)

    def stops(self, names: Names, say: Callable[[str], None]) -> bool:
        try:
            if not eval(self._condition, names):
                return False
        except Exception as error:
            say(f"The condition {self._wish['condition']} has failed: {_describe(error)}\n")
            return True
        self._hits += 1
        first, last, period = self._wish["hits"]
        if not first <= self._hits <= last or self._hits % period:
            return False
        if not self._wish["message"]:
            return True
        try:
            say(eval(self._message, names))
        except Exception as error:
            say(f"{self._wish['message']} <{_describe(error)}>\n")
        return False


class Breakpoints:
    def __init__(self) -> None:
        # By id, with None for those that are not the host's.
        self._known: dict[int, Breakpoint | None] = {}

    def replace(self, wishes: list[Message]) -> list[Breakpoint]:
        """Gives those of the host that are new."""
        known = {wish["id"]: self._known.get(wish["id"]) for wish in wishes}
        new = [wish for wish in wishes if wish["id"] not in self._known]
        files = {path: HostLines(path) for path in {wish["name"] for wish in new if "line" in wish}}
        added = []
        for wish in new:
            line = files[wish["name"]].place(wish["line"]) if "line" in wish else None
            if line or "line" not in wish:
                added.append(Breakpoint(wish, line))
                known[wish["id"]] = added[-1]
        self._known = known
        return added

    def places(self) -> dict[tuple[str, int | None], list[Breakpoint]]:
        """Those that can act, by file and line, or by function and None."""
        places: dict[tuple[str, int | None], list[Breakpoint]] = {}
        for each in self._known.values():
            if each and not each.problem:
                places.setdefault((each.name, each.line), []).append(each)
        return places
