"""Does what the adapter asks. debugpy takes a second to load and slows all Python down, so it is
loaded only when the host is to stop."""

from __future__ import annotations

import importlib.util
import os
import signal
import sys
import threading
from typing import TYPE_CHECKING, Any

from ..hooks import Contained
from .breakpoints import Breakpoint, Breakpoints, Names
from .channel import Channel, Message, encode, start_thread
from .lines import returns_to_line
from .numbering import Numbering
from .stops import Stops

if TYPE_CHECKING:
    from .tracer import Tracer

# How a condition, which debugpy evaluates among the program's names, gets here.
CONDITION = "__import__('sys').modules[{!r}].agent.stops({!r}, {!r})"
STEPS = ("next", "stepIn", "stepOut")

agent: Agent


class Agent:
    def __init__(self, adapter: Channel, settings: Message) -> None:
        self._adapter = adapter
        self._settings = settings
        self._serving = threading.RLock()
        self._tracer: Tracer | None = None
        self._breakpoints = Breakpoints()
        self._places: dict[tuple[str, int | None], list[Breakpoint]] = {}
        self._stops = Stops(lambda body: self._tell("stopped", **body))
        # Why the host cannot be stopped.
        self._obstacle: str | None = None

    def start(self) -> None:
        global agent
        agent = self
        if not importlib.util.find_spec("debugpy"):
            self._give_up(f"A breakpoint on the host needs debugpy in {sys.executable}")
        else:
            self._tell("ability", canStop=True)
            self._hook()
        self._configure(self._settings)
        os.register_at_fork(after_in_child=self._leave)
        start_thread(self._listen)

    def _tell(self, event: str, **body: object) -> None:
        self._adapter.send({"event": event, "body": body})

    def _say(self, text: str) -> None:
        self._tell("output", output=text[: self._settings["sizeLimit"] // 8])

    def _give_up(self, obstacle: str) -> None:
        self._obstacle = obstacle
        self._tell("ability", canStop=False)

    def _leave(self) -> None:
        """The child of a fork is not debugged."""
        self._obstacle, self._places = "forked", {}
        self._serving = threading.RLock()
        self._adapter.peer.close()
        with Contained():
            if self._tracer:
                self._tracer.abandon()
        self._tracer = None

    def _listen(self) -> None:
        with Contained():
            while self._adapter.is_readable(waits=True) and self._catch_up():
                pass

    def _catch_up(self) -> bool:
        """Serves all that has come. False once the adapter has gone."""
        with self._serving:
            while self._adapter.is_readable():
                message = self._adapter.receive()
                if not message:
                    return False
                try:
                    self._serve(message["command"], message["arguments"], message.get("seq"))
                except Exception as error:
                    self._respond(message.get("seq"), {"success": False, "message": str(error)})
        return True

    def _serve(self, command: str, arguments: Message, seq: int | None) -> None:
        if command == "configure":
            self._configure(arguments)
        elif tracer := self._load():
            self._pass_on(tracer, command, arguments, seq)

    def _pass_on(self, tracer: Tracer, command: str, given: Message, seq: int | None) -> None:
        arguments = self._numbering.to_debugpy(given)
        if command in STEPS and arguments["threadId"] not in tracer.threads():
            # The adapter has answered already, and must not think that the program runs.
            self._say("That thread is not running\n")
            self._tell("stopped", **self._stops.last)
            return
        if command in STEPS and self._stops.take_pause_for_step():
            return
        if command in (*STEPS, "continue"):
            self._stops.resume()
        if command == "pause":
            self._stops.expect_pause()
        if command == "exceptionInfo" and self._stops.last["reason"] != "exception":
            raise LookupError("the program has not stopped at an exception")
        if command == "evaluate":
            # With no context an error would be the result, and with no frame there are no names.
            arguments["context"] = arguments.get("context") or "watch"
            if "frameId" not in arguments:
                stop = self._numbering.to_debugpy(self._stops.last)
                stack = tracer.ask("stackTrace", threadId=stop["threadId"], levels=1)
                arguments["frameId"] = stack["stackFrames"][0]["id"]
        tracer.request(command, arguments, lambda response: self._respond(seq, response))

    def _respond(self, seq: int | None, response: Message) -> None:
        if seq is None:
            return
        if response["success"]:
            answer = {"body": self._numbering.to_editor(response.get("body", {}))}
        else:
            answer = {"message": response.get("message") or "debugpy has refused"}
        if len(encode(answer)) > self._settings["sizeLimit"]:
            answer = {"message": "the answer is too long"}
        self._adapter.send({"request_seq": seq, **answer})

    def _load(self) -> Tracer | None:
        with self._serving:
            if self._tracer or self._obstacle:
                return self._tracer
            try:
                from .tracer import Tracer

                tracer = Tracer(self._settings["justMyCode"], self._on_event)
            except Exception as error:
                self._give_up(f"debugpy has failed to start: {error!r}")
                self._say(f"{self._obstacle}\n")
                return None
            self._numbering = Numbering(self._settings, tracer.main_thread)
            self._tracer = tracer
            sys.breakpointhook = self._on_breakpoint_call
            return tracer

    def _configure(self, settings: Message) -> None:
        self._settings = settings
        added = self._breakpoints.replace(settings["breakpoints"])
        before, self._places = self._places, self._breakpoints.places()
        tracer = self._load() if self._places or settings["raised"] else self._tracer
        if tracer:
            for path in {name for name, line in before.keys() ^ self._places.keys() if line}:
                self._set_lines(tracer, path)
            functions = [
                {"name": name, "condition": CONDITION.format(__name__, name, line)}
                for name, line in self._places
                if not line
            ]
            tracer.ask("setFunctionBreakpoints", breakpoints=functions)
            self._set_exceptions(tracer)
        for each in added:
            problem = self._obstacle or each.problem
            # A name may be a kernel's, which is known only when that is launched.
            if not each.is_on_function:
                self._tell("verdict", id=each.id, line=each.line, problem=problem)

    def _set_lines(self, tracer: Tracer, path: str) -> None:
        places = [place for place in self._places if place[0] == path and place[1]]
        wishes = [{"line": p[1], "condition": CONDITION.format(__name__, *p)} for p in places]
        body = tracer.ask("setBreakpoints", source={"path": path}, breakpoints=wishes)
        for place, answer in zip(places, body["breakpoints"]):
            for each in [] if answer["verified"] else self._places[place]:
                each.problem = answer.get("message", "debugpy has refused it")

    def _set_exceptions(self, tracer: Tracer, *more: str) -> None:
        filters = ["raised"] if self._settings["raised"] else []
        tracer.ask("setExceptionBreakpoints", filters=[*filters, *more])

    def stops(self, name: str, line: int | None) -> bool:
        """The condition of each breakpoint that debugpy has."""
        condition = sys._getframe(1)
        frame: Any = condition.f_back
        while frame.f_globals is not condition.f_globals:
            frame = frame.f_back
        if line and returns_to_line(frame.f_code, frame.f_lasti):
            return False
        # In one dictionary, so that a comprehension sees the locals too.
        names: Names = {**frame.f_globals, **frame.f_locals}
        candidates = self._places.get((name, line), [])
        for each in candidates if not line else []:
            self._tell("verdict", id=each.id)
        causes = [each for each in candidates if each.stops(names, self._say)]
        self._stops.causes += causes
        return bool(causes)

    def _on_event(self, event: Message) -> None:
        if event["event"] == "stopped":
            self._stops.arrive(self._numbering.to_editor(event["body"]))

    def _hook(self) -> None:
        for_main, for_threads = sys.excepthook, threading.excepthook

        def in_main(kind: Any, error: BaseException, traceback: Any) -> None:
            for_main(kind, error, traceback)
            self._on_uncaught(error)

        def in_thread(arguments: Any) -> None:
            for_threads(arguments)
            self._on_uncaught(arguments.exc_value)

        sys.excepthook, threading.excepthook = in_main, in_thread
        sys.breakpointhook = self._on_breakpoint_call
        signal.signal(signal.SIGURG, self._on_signal)

    def _on_signal(self, *_: object) -> None:
        """A launch may hold the GIL, so that breakpoints which are set meanwhile are still unread
        at its end. The adapter then sends this signal, lest the program run past them."""
        with Contained():
            if not self._obstacle:
                self._catch_up()

    def _on_uncaught(self, error: BaseException) -> None:
        if not self._settings["uncaught"] or isinstance(error, (KeyboardInterrupt, SystemExit)):
            return
        with Contained():
            if tracer := self._load():
                self._set_exceptions(tracer, "uncaught")
                tracer.stop_after(error)
                self._set_exceptions(tracer)

    def _on_breakpoint_call(self, *arguments: object, **keywords: object) -> None:
        """Python's `breakpoint()`. pdb would find its input empty, and end the program."""
        if os.environ.get("PYTHONBREAKPOINT"):
            sys.__breakpointhook__(*arguments, **keywords)
        elif tracer := self._load():
            tracer.stop_in(sys._getframe(1))
