"""Puts the host's stops into the editor's words."""

from __future__ import annotations

import threading
from typing import Callable

from .breakpoints import Breakpoint
from .channel import Message, start_thread
from .numbering import HOST_THREAD

PAUSE_SECONDS = 0.5
EARLY_PAUSE = {
    "reason": "pause",
    "description": "Paused in a call that has not returned",
    "threadId": HOST_THREAD,
    "allThreadsStopped": True,
}


class Stops:
    """`tell` is given the body of each "stopped" event."""

    def __init__(self, tell: Callable[[Message], None]) -> None:
        self.last: Message = {}
        # Those that have stopped a thread since the program was resumed.
        self.causes: list[Breakpoint] = []
        self._tell = tell
        self._lock = threading.RLock()
        # Set when the last pause has taken hold, or is no longer wanted.
        self._settled = threading.Event()
        self._is_shown_early = False
        self._pause_reason = "pause"

    def arrive(self, body: Message) -> None:
        with self._lock:
            self._settled.set()
            self._is_shown_early = False
            if self.causes:
                on_function = self.causes[0].is_on_function
                body["reason"] = "function breakpoint" if on_function else "breakpoint"
                body["hitBreakpointIds"] = [each.id for each in self.causes]
            elif body["reason"] == "pause":
                body["reason"] = self._pause_reason
            self.last = body
            self._tell(body)

    def resume(self) -> None:
        with self._lock:
            self._settled.set()
            self.causes, self._is_shown_early, self._pause_reason = [], False, "pause"

    def expect_pause(self) -> None:
        """debugpy pauses at the program's next line, and says nothing until then. A thread that
        sleeps, or is busy in a library, is shown before that: with a stack, and no variables."""
        self._settled.set()
        settled = self._settled = threading.Event()
        self._pause_reason = "pause"

        def wait() -> None:
            settled.wait(PAUSE_SECONDS)
            with self._lock:
                if not settled.is_set():
                    self.arrive(dict(EARLY_PAUSE))
                    self._is_shown_early = True

        start_thread(wait)

    def take_pause_for_step(self) -> bool:
        """True if the pause has yet to take hold, which it does where a step would end."""
        with self._lock:
            if self._is_shown_early:
                self._pause_reason = "step"
            return self._is_shown_early
