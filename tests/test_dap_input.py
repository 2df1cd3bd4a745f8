"""What `igcdbg dap` does with messages that are wrong."""

import json
import random

import pytest
from dap_client import Editor, RefusedError, framed
from tools import ROOT, igcdbg

KERNELS = ROOT / "tests/gdb/kernels.py"
THREADS = b'{"seq": 7, "type": "request", "command": "threads"}'
# Each with the number of the request that is answered, and a part of the answer.
MALFORMED = [
    (b"Content-Length: x\r\n\r\n{}", 0, "no valid Content-Length"),
    (b"Content-Length: -2\r\n\r\n{}", 0, "no valid Content-Length"),
    (b"Content-Length: 99999999999999999999999\r\n\r\n{}", 0, "no valid Content-Length"),
    (b"Length: 2\r\n\r\n{}", 0, "no valid Content-Length"),
    (b"\0\xff" * 3000, 0, "header is longer than 1024 bytes"),
    (framed(framed(THREADS).ljust((4 << 20) + 1)), 0, "over the limit of 4 MiB"),
    (framed(b""), 0, "not valid JSON"),
    (framed(b'{"seq": "\xff"}'), 0, "not valid JSON"),
    (framed(b"[" * 100_000), 0, "maximum parsing depth"),
    (framed(b"[]"), 0, "'seq' is missing"),
    (framed(b'{"seq": 1.5}'), 0, "'seq' must be an integer"),
    (framed(b'{"seq": 5, "type": "request"}'), 5, "'command' is missing"),
    (framed(THREADS.replace(b"request", b"event")), 7, "'type' must be"),
    (framed(THREADS.replace(b"threads", b"threads\\u0000")), 7, "holds a NUL"),
    (framed(THREADS.replace(b"threads", b"attach")), 7, "'attach' is not supported"),
    (framed(THREADS.replace(b"}", b', "arguments": []}')), 7, "must be an object"),
]


@pytest.mark.smoke
def test_a_malformed_message_gets_an_error_and_the_next_is_served():
    with Editor() as editor:
        for data, seq, text in MALFORMED:
            editor.write(data)
            response = editor.response()
            assert (response["request_seq"], response["success"]) == (seq, False)
            assert text in response["message"]
            assert editor.ask("threads") == {"threads": []}


def test_messages_may_be_split_joined_and_have_other_fields():
    with Editor() as editor:
        message = b"Content-Type: x\r\ncontent-length:%d \r\n\r\n%s" % (len(THREADS), THREADS)
        for byte in message:
            editor.write(bytes([byte]))
        editor.write(message * 2 + framed(THREADS.ljust(4 << 20)))
        assert [editor.response()["success"] for _ in range(4)] == [True] * 4


def test_input_that_ends_early(tmp_path):
    result = igcdbg("dap", input=(framed(THREADS) + framed(THREADS)[:-1]).decode())
    assert (result.returncode, result.stderr) == (0, "")
    assert (
        json.loads(result.stdout.partition("\n\n")[2])["message"] == "'initialize' must come first"
    )
    assert igcdbg("dap").returncode == 0
    assert igcdbg("dap", "sum.py").returncode == 2


def test_a_launch_that_is_wrong_says_why(tmp_path):
    cases = [
        ({}, "name a 'program'"),
        ({"program": 1}, "'program' must be a string"),
        ({"program": "missing.py"}, "cannot open missing.py: No such file"),
        ({"program": KERNELS, "python": "/missing/python"}, "/missing/python"),
        ({"program": KERNELS, "args": "a b"}, "'args' must be a list"),
        ({"program": KERNELS, "args": [1]}, "each of 'args' must be a string"),
        ({"program": KERNELS, "args": [""] * 4097}, "at most 4096 items"),
        ({"program": KERNELS, "env": {"A": 1}}, "'A' must be a string"),
        ({"program": KERNELS, "env": {"A=B": ""}}, "cannot be the name"),
        ({"program": KERNELS, "cwd": tmp_path / "missing"}, "cannot enter"),
        ({"program": KERNELS, "device": "none"}, "none"),
        ({"program": KERNELS, "optimized": "yes"}, "true or false"),
        ({"program": KERNELS, "replay": "a.zip"}, "takes no 'program'"),
        ({"replay": KERNELS}, "kernels.py"),
    ]
    with Editor() as editor:
        for arguments, text in cases:
            with pytest.raises(RefusedError, match=text):
                editor.ask("launch", **arguments)
        editor.ask("configurationDone")
        editor.ask("launch", python="python3", args=["-c", "exit(5)"])
        assert editor.arrive() == 5
        with pytest.raises(RefusedError, match="only one launch"):
            editor.ask("launch", program="true")


MOVES = ["next", "stepIn", "stepOut", "stepBack", "reverseContinue", "continue"]
QUESTIONS = """threads stackTrace scopes variables variables variables evaluate evaluate
    setVariable setExpression source loadedSources disassemble exceptionInfo dataBreakpointInfo
    setBreakpoints setFunctionBreakpoints setInstructionBreakpoints setDataBreakpoints pause
    initialize launch configurationDone""".split()
ODD = [None, True, -1, 0, 2**31 - 1, 2**31, -(2**63), 0.5, "", "%s%n", "(" * 999, [], [{}], {}]
NAMES = ["n", "result", "out", "[0]", "[99]", "out[3]", "times", "work item 2", "lanes n", "r3"]


def random_arguments(choose, editor, references):
    here = editor.frames[0].get("instructionPointerReference")

    def fields():
        sound = {
            "threadId": editor.thread + choose([0, 0, 0, 1, -1, 99]),
            "frameId": choose(editor.frames)["id"],
            "variablesReference": choose(references[-8:]),
            "sourceReference": choose([0, 1]),
            "source": {"path": KERNELS.with_suffix(".cl")},
            "name": choose(NAMES),
            "expression": choose([*NAMES, "work-item 5"]),
            "context": choose(["repl", "hover"]),
            "value": choose(["1", "n"]),
            "line": choose(range(44, 62)),
            "condition": choose(["", "", *NAMES]),
            "logMessage": choose(["", "", "{n}"]),
            "dataId": choose("0123"),
            "accessType": choose(["write", "readWrite"]),
            "granularity": choose(["line", "line", "instruction"]),
            "memoryReference": here,
            "instructionReference": here,
            "offset": choose([0, 0, 16, -3]),
            "instructionOffset": choose([0, -5]),
            "instructionCount": 3,
            "start": choose([0, 0, 2]),
            "count": choose([0, 3]),
        }
        return {**sound, choose([*sound, *["unknown"] * 9]): choose(ODD)}

    return {**fields(), "breakpoints": choose([[], [fields()], [fields(), fields()], choose(ODD)])}


@pytest.mark.parametrize("seed", range(2))
def test_random_requests_at_stops_are_each_answered(seed):
    choose = random.Random(seed).choice
    with Editor() as editor:
        editor.start(KERNELS, *["factorials"] * 200, stopOnEntry=True, optimized=bool(seed))
        references, answered = [editor.scope()["variablesReference"]], set()
        for _ in range(1200):
            command = choose(MOVES + QUESTIONS * 2)
            # So that the program does not run to its end.
            if command in MOVES:
                editor.break_at(KERNELS.with_suffix(".cl"), 58)
            try:
                body = editor.ask(command, **random_arguments(choose, editor, references)) or {}
            except RefusedError:
                continue
            answered.add(command)
            found = [body, *body.get("scopes", []), *body.get("variables", [])[:3]]
            references += filter(None, (each.get("variablesReference") for each in found))
            editor.ask("threads")
            if command in MOVES or {"continued", "stopped"} & {e["event"] for e in editor.events}:
                editor.events = [e for e in editor.events if e["event"] == "stopped"]
                editor.arrive()
                references = [editor.scope()["variablesReference"]]
        assert answered > {*MOVES, "variables", "setVariable", "disassemble", "setDataBreakpoints"}
