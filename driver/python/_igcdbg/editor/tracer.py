"""debugpy's debugger, pydevd, in this process. It is spoken to over a pair of sockets, so there is
no port, and none of debugpy's own adapter. All use of its internals is in this file."""

from __future__ import annotations

import itertools
import os
import queue
import socket
import sys
import threading
from types import FrameType
from typing import Any, Callable

from .channel import Channel, Message, start_thread

PATIENCE_SECONDS = 60
OWN_FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep


def _import_pydevd() -> Any:
    # Otherwise it warns that the standard library's frozen modules take no breakpoints.
    os.environ.setdefault("PYDEVD_DISABLE_FILE_VALIDATION", "1")
    # After each file that it reads, this thread waits that long for a busy one to yield the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        __import__("debugpy._vendored.force_pydevd")
    finally:
        sys.setswitchinterval(interval)
    return sys.modules["pydevd"]


class Tracer:
    """Making one traces all of the program's threads. `on_event` is called in another thread."""

    def __init__(self, just_my_code: bool, on_event: Callable[[Message], None]) -> None:
        self._pydevd = _import_pydevd()
        self._on_event = on_event
        self._numbers = itertools.count(1)
        self._waiting: dict[int, Callable[[Message], None]] = {}
        ours, theirs = socket.socketpair()
        self._channel = Channel(ours)
        start_thread(self._read)
        # It connects through this function, so the address below is never used.
        self._pydevd.start_client = lambda *_: theirs
        self._pydevd.settrace(
            "127.0.0.1",
            port=0,
            suspend=False,
            wait_for_ready_to_run=False,
            notify_stdin=False,
            dont_trace_start_patterns=(OWN_FOLDER,),
        )
        self.ask("initialize", adapterID="igcdbg")
        self.ask("attach", justMyCode=just_my_code, showReturnValue=True)
        self.ask("configurationDone")
        name = threading.main_thread().name
        self.main_thread = next(id for id, each in self.threads().items() if each == name)

    def _read(self) -> None:
        while message := self._channel.receive():
            if message["type"] == "event":
                self._on_event(message)
            elif message["request_seq"] in self._waiting:
                self._waiting.pop(message["request_seq"])(message)

    def request(self, command: str, arguments: Message, then: Callable[[Message], None]) -> None:
        number = next(self._numbers)
        self._waiting[number] = then
        request = {"seq": number, "type": "request", "command": command, "arguments": arguments}
        self._channel.send(request)

    def ask(self, command: str, **arguments: object) -> Message:
        """Waits for the response, and gives its body."""
        responses: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self.request(command, arguments, responses.put)
        return responses.get(timeout=PATIENCE_SECONDS).get("body", {})

    def threads(self) -> dict[int, str]:
        return {each["id"]: each["name"] for each in self.ask("threads")["threads"]}

    def stop_in(self, frame: FrameType) -> None:
        """Stops this thread at the frame's next line."""
        self._pydevd.settrace(notify_stdin=False, stop_at_frame=frame)

    def stop_after(self, error: BaseException) -> None:
        """Stops this thread in the frames that the exception has left, if "uncaught" is set."""
        debugger, thread = self._pydevd.get_global_debugger(), threading.current_thread()
        info = debugger.set_additional_thread_info(thread)
        # This is no call of the tracer's, so the stop's own code would be traced. From Python 3.12
        # on, that can be disabled only in a thread that has enabled it.
        debugger.enable_tracing()
        debugger.disable_tracing()
        debugger.stop_on_unhandled_exception(
            debugger, thread, info, (type(error), error, error.__traceback__)
        )

    def abandon(self) -> None:
        """For the child of a fork, in which none of pydevd's threads runs."""
        debugger = self._pydevd.get_global_debugger()
        debugger.disable_tracing()
        debugger.pydb_disposed = True
        self._channel.peer.close()
