"""An editor's side of the Debug Adapter Protocol, which checks every message that it gets against
the protocol's schema."""

import json
import os
import select
import subprocess
import time
from functools import cache

import jsonschema
from tools import IGCDBG, NUMBA_PYTHON, OPENCL_PYTHON

TIMEOUT = 120


def debugpy_folder():
    (path,) = NUMBA_PYTHON.parent.parent.glob("lib/*/site-packages/debugpy")
    return path


@cache
def definitions():
    """debugpy carries the schema."""
    (path,) = debugpy_folder().glob("_vendored/pydevd/*/_debug_adapter/debugProtocol.json")
    return json.loads(path.read_text())["definitions"]


@cache
def validator(name):
    schema = {"definitions": definitions(), "$ref": f"#/definitions/{name}"}
    return jsonschema.Draft4Validator(schema)


def check(message):
    if message["type"] == "event":
        name = message["event"] + "Event"
    else:
        name = message["command"] + "Response" if message["success"] else "ErrorResponse"
    validator(name[0].upper() + name[1:]).validate(message)


def framed(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class RefusedError(Exception):
    pass


class Editor:
    def __init__(self, validates=True, **initialize):
        self.process = subprocess.Popen(
            [IGCDBG, "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        self.validates, self.unread, self.events = validates, b"", []
        self.sent = self.received = 0
        self.thread = 1
        self.output = {"stdout": "", "stderr": "", "console": ""}
        self.capabilities = self.ask("initialize", adapterID="igcdbg", **initialize)
        self.wait_for("initialized")

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        """Under the sanitizers, the exit status also tells of leaks."""
        try:
            if not kind and self.process.poll() is None and not self.process.stdin.closed:
                self.ask("disconnect")
            assert kind or self.process.wait(TIMEOUT) == 0
        finally:
            with self.process:
                self.process.kill()

    def write(self, data):
        view = memoryview(data)
        while view:
            view = view[self.process.stdin.write(view) :]

    def read_more(self):
        assert select.select([self.process.stdout], [], [], TIMEOUT)[0], "the adapter is silent"
        data = os.read(self.process.stdout.fileno(), 1 << 20)
        assert data, "the adapter has ended"
        self.unread += data

    def receive(self):
        while b"\r\n\r\n" not in self.unread:
            self.read_more()
        header, self.unread = self.unread.split(b"\r\n\r\n", 1)
        size = int(header.removeprefix(b"Content-Length: "))
        while len(self.unread) < size:
            self.read_more()
        message, self.unread = json.loads(self.unread[:size]), self.unread[size:]
        self.received += 1
        assert message["seq"] == self.received
        if self.validates:
            check(message)
        if message.get("event") == "output":
            self.output[message["body"]["category"]] += message["body"]["output"]
        elif message["type"] == "event":
            self.events.append(message)
        return message

    def response(self):
        while (message := self.receive())["type"] != "response":
            pass
        return message

    def ask(self, command, /, **arguments):
        self.sent += 1
        request = {"seq": self.sent, "type": "request", "command": command, "arguments": arguments}
        self.write(framed(json.dumps(request, default=str).encode()))
        response = self.response()
        assert (response["request_seq"], response["command"]) == (self.sent, command)
        if not response["success"]:
            raise RefusedError(response["message"])
        return response.get("body")

    def wait_for(self, *names):
        """Takes the first event that has one of the names, and gives its body."""
        while not (found := [event for event in self.events if event["event"] in names]):
            self.receive()
        self.events.remove(found[0])
        return found[0].get("body")

    def wait_for_output(self, category, text):
        deadline = time.monotonic() + TIMEOUT
        while text not in self.output[category]:
            assert time.monotonic() < deadline
            self.receive()

    def break_at(self, path, *lines):
        """Each is a number, or the fields of a breakpoint."""
        wishes = [line if isinstance(line, dict) else {"line": line} for line in lines]
        return self.ask("setBreakpoints", source={"path": path}, breakpoints=wishes)["breakpoints"]

    def start(self, program=None, *args, **launch):
        """Launches, and runs to the first stop."""
        self.begin(program, *args, **launch)
        return self.arrive()

    def begin(self, program=None, *args, python=OPENCL_PYTHON, **launch):
        self.ask("launch", program=program, args=args, python=program and python, **launch)
        self.ask("configurationDone")

    def arrive(self):
        """Gives the function and the line of the next stop, or else the exit code."""
        self.stop = self.wait_for("stopped", "exited")
        if "exitCode" in self.stop:
            self.wait_for("terminated")
            return self.stop["exitCode"]
        self.thread = self.stop["threadId"]
        self.frames = self.ask("stackTrace", threadId=self.thread)["stackFrames"]
        return self.frames[0]["name"], self.frames[0]["line"]

    def go(self, command="continue", **arguments):
        self.ask(command, **{"threadId": self.thread, **arguments})
        return self.arrive()

    def evaluate(self, text, context="watch", level=0):
        frame = self.frames[level]["id"]
        return self.ask("evaluate", expression=text, context=context, frameId=frame)

    def value(self, text, context="watch", level=0):
        return self.evaluate(text, context, level)["result"]

    def scope(self, name="Locals", level=0):
        scopes = self.ask("scopes", frameId=self.frames[level]["id"])["scopes"]
        return next(scope for scope in scopes if scope["name"] == name)

    def children(self, parent, **page):
        body = self.ask("variables", variablesReference=parent["variablesReference"], **page)
        return {variable["name"]: variable for variable in body["variables"]}

    def values(self, parent, **page):
        return {name: child["value"] for name, child in self.children(parent, **page).items()}

    def thread_names(self):
        return {thread["id"]: thread["name"] for thread in self.ask("threads")["threads"]}

    def item(self):
        return self.thread_names()[self.thread].partition(", group")[0].removeprefix("work item ")
