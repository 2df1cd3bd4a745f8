"""Translates the numbers in messages between debugpy's and the editor's."""

from __future__ import annotations

import os
from typing import Any

from .channel import Message

HOST_THREAD = 1
REFERENCES = ("id", "threadId", "frameId", "variablesReference", "sourceReference")


class Numbering:
    """The adapter keeps its own ids below `firstId`. In its eyes the main thread is HOST_THREAD."""

    def __init__(self, settings: Message, main_thread: int) -> None:
        self._first = settings["firstId"]
        self._main_thread = main_thread
        self._shifts = dict.fromkeys(REFERENCES, self._first)
        self._shifts.update(dict.fromkeys(("line", "endLine"), settings["firstLine"] - 1))
        self._shifts.update(dict.fromkeys(("column", "endColumn"), settings["firstColumn"] - 1))

    def to_editor(self, value: Any, key: str = "") -> Any:
        if isinstance(value, list):
            return [self.to_editor(each, key) for each in value]
        if key == "threads" and value["id"] == self._main_thread:
            return {"id": HOST_THREAD, "name": "host"}
        if key == "source" and "path" in value:
            value = {"name": os.path.basename(value["path"]), **value}
        if isinstance(value, dict):
            return {name: self.to_editor(each, name) for name, each in value.items()}
        if key == "threadId" and value == self._main_thread:
            return HOST_THREAD
        return value + self._shifts[key] if value and key in self._shifts else value

    def to_debugpy(self, arguments: Message) -> Message:
        """Raises LookupError for an id that is not the host's."""
        translated = dict(arguments)
        for key in filter(arguments.get, REFERENCES):
            if key == "threadId" and arguments[key] == HOST_THREAD:
                translated[key] = self._main_thread
            elif arguments[key] > self._first:
                translated[key] -= self._first
            else:
                raise LookupError(f"'{key}' is not one of this stop")
        return translated
