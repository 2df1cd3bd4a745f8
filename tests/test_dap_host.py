"""Sessions that stop both in kernels and, through debugpy, in the Python around them."""

import json
import os
import subprocess

import pytest
from dap_client import Editor, RefusedError, debugpy_folder, framed
from tools import NUMBA_PYTHON, OPENCL_PYTHON, ROOT

PROGRAM = ROOT / "tests/programs/editor_host.py"
IN_KERNEL, LAUNCH = 15, 27


@pytest.fixture
def editor():
    with Editor() as session:
        yield session


@pytest.fixture
def env(tmp_path):
    """Lends debugpy to the system's Python, which has PyOpenCL."""
    (tmp_path / "debugpy").symlink_to(debugpy_folder())
    return {"PYTHONPATH": tmp_path, "IGCDBG_PYTHON": "strict"}


def changes(editor):
    """What the editor has been told of its breakpoints since it set them."""
    told = [
        event["body"]["breakpoint"] for event in editor.events if event["event"] == "breakpoint"
    ]
    return sorted((each["id"], each["verified"], each.get("line")) for each in told)


def test_frames_have_the_path_that_the_editor_has_named(editor, env, tmp_path):
    (tmp_path / "linked").symlink_to(PROGRAM.parent)
    path = str(tmp_path / "linked" / PROGRAM.name)
    editor.break_at(path, LAUNCH)
    assert editor.start(PROGRAM, "rounds", env=env) == ("scale", LAUNCH)
    assert {frame["source"]["path"] for frame in editor.frames} == {path}


def test_host_and_kernel_in_one_opencl_file(editor, env):
    in_kernel = {"line": IN_KERNEL, "condition": "i == 1 and factor > 2"}
    on_host = {"line": LAUNCH - 1, "condition": "any(v == factor for v in values)"}
    # Line 13 is a brace, which debugpy would move to the start of the string.
    editor.break_at(PROGRAM, in_kernel, on_host, {"line": 13, "condition": "factor == 99"})
    assert editor.start(PROGRAM, "rounds", env=env) == ("scale", LAUNCH)
    assert (editor.thread, editor.stop["hitBreakpointIds"]) == (1, [2])
    assert editor.thread_names() == {1: "host"}
    assert [(f["name"], f["line"]) for f in editor.frames[1:]] == [("rounds", 35), ("<module>", 73)]
    assert editor.values(editor.scope())["values"] == "[1, 2, 3]"
    assert editor.value("data.sum() * factor", "hover") == "12"
    assert editor.ask("evaluate", expression="factor")["result"] == "2"
    # Its kernel runs, and passes the breakpoint.
    assert editor.value("scale([5, 6], 10)", "repl") == "[50, 60]"
    locals_ = editor.scope()["variablesReference"]
    editor.ask("setVariable", variablesReference=locals_, name="factor", value="10")
    for command in ("stepBack", "reverseContinue"):
        with pytest.raises(RefusedError, match="only in a kernel"):
            editor.ask(command, threadId=1)

    assert editor.go("next") == ("scale", IN_KERNEL)
    assert (editor.item(), editor.value("(data[i], factor)")) == ("1", "(2, 10)")
    with pytest.raises(RefusedError, match="not one of this stop"):
        editor.ask("variables", variablesReference=locals_)
    kernel_locals = editor.scope()["variablesReference"]
    # A step off the kernel's end completes the step on the host.
    assert [editor.go("next")[1] for _ in range(2)] == [16, LAUNCH + 1]
    assert (editor.thread, editor.stop["reason"]) == (1, "step")
    with pytest.raises(RefusedError, match="not one of this stop"):
        editor.ask("variables", variablesReference=kernel_locals)
    assert editor.go("stepOut") == ("rounds", 35)
    assert [editor.go("next")[1] for _ in range(2)] == [34, 35]
    # Continuing from the kernel cancels it.
    assert (editor.go("next"), editor.value("factor")) == (("scale", IN_KERNEL), "3")
    assert (editor.go(), editor.value("factor")) == (("scale", IN_KERNEL), "4")
    editor.break_at(PROGRAM)
    assert editor.go() == 0
    assert editor.output == {"stdout": "[600, 1200, 1800] True\n", "stderr": "", "console": ""}
    assert changes(editor) == [(1, True, IN_KERNEL), (2, True, LAUNCH), (3, True, 14)]


def test_host_and_kernel_in_one_numba_file(editor):
    program = ROOT / "tests/programs/editor_arrays.py"
    # The `def` of a kernel is the kernel's, though the host runs it too.
    editor.break_at(program, {"line": 17, "hitCondition": "3"}, 27)
    assert editor.start(program, python=NUMBA_PYTHON) == ("<module>", 27)
    assert editor.value("int(matrix[1].sum())") == str(sum(range(1500, 3000)))
    editor.value("matrix[2, 1] = 0", "repl")
    assert editor.go()[0] == "row_sums"
    assert (editor.item(), editor.value("matrix[2, :3]")) == ("2", "[3000, 0, 3002]")
    # The launch holds Python's lock, so the program learns of this one only afterwards.
    editor.break_at(program, 28)
    assert editor.go() == ("<module>", 28)
    assert editor.value("dpnp.asnumpy(out).tolist()") == "[105, 4605, 6104, 13605]"
    assert editor.go("next") == 0
    assert editor.output["stderr"] == editor.output["console"] == ""


def test_debugpy_is_loaded_only_for_the_host(editor, env):
    editor.ask("setExceptionBreakpoints", filters=["uncaught"])
    editor.break_at(PROGRAM, {"line": IN_KERNEL, "hitCondition": "1"})
    assert editor.start(PROGRAM, "rounds", env=env) == ("scale", IN_KERNEL)
    assert editor.go() == 0
    assert editor.output["stdout"] == "[120, 240, 360] False\n"


def test_breakpoints_that_are_set_in_a_kernel_and_a_step_into_one(editor, env):
    editor.start(PROGRAM, "rounds", env=env, stopOnEntry=True)
    counted = {"line": LAUNCH, "condition": "factor > 3", "hitCondition": "2"}
    logging = {"line": LAUNCH + 1, "logMessage": "{{f}} is {factor}, {values[:1]}"}
    editor.break_at(PROGRAM, logging, counted, {"line": 36, "condition": "1 +"}, LAUNCH + 2)
    for factor in "234":
        assert (editor.go(), editor.value("factor")) == (("scale", LAUNCH + 2), factor)
    # The count of hits outlasts a change to the file's other breakpoints.
    editor.break_at(PROGRAM, counted, {"line": 36, "condition": "nothing"})
    assert (editor.go(), editor.value("factor")) == (("scale", LAUNCH), "5")
    assert (editor.go("stepIn"), editor.stop["reason"]) == (("scale", 14), "step")
    assert (editor.item(), editor.value("data[2]")) == ("0", "72")
    assert editor.go() == ("rounds", 36)
    assert editor.output["console"].splitlines() == [
        "{f} is 2, [1]",
        "{f} is 3, [2]",
        "{f} is 4, [6]",
        "The condition nothing has failed: NameError: name 'nothing' is not defined",
    ]
    assert (3, False, 36) in changes(editor)


def test_a_fault_and_then_its_uncaught_exception(editor, env):
    filters = editor.capabilities["exceptionBreakpointFilters"]
    editor.ask("setExceptionBreakpoints", filters=[f["filter"] for f in filters if f["default"]])
    assert editor.start(PROGRAM, "fault", env=env) == ("scale", IN_KERNEL)
    assert editor.go()[0] == "scale"
    assert (editor.thread, editor.stop["reason"], editor.value("size")) == (1, "exception", "64")
    assert "Error" in editor.ask("exceptionInfo", threadId=1)["exceptionId"]
    assert editor.go() == 1
    assert editor.output["stderr"].count("Traceback") == 1


def test_another_thread(editor, env):
    editor.ask("setExceptionBreakpoints", filters=["uncaught"])
    editor.ask("setFunctionBreakpoints", breakpoints=[{"name": "scale"}])
    assert editor.start(PROGRAM, "threads", env=env) == ("scale", 23)
    worker = editor.thread
    assert editor.thread_names() == {1: "host", worker: "worker"}
    assert editor.go() == ("scale", 14)
    assert editor.thread not in (1, worker)
    assert editor.go() == ("<lambda>", 44)
    assert editor.ask("exceptionInfo", threadId=worker)["exceptionId"] == "ZeroDivisionError"
    assert editor.go() == 0
    assert changes(editor) == [(1, True, None)]


@pytest.mark.parametrize("ending", ["continue", "terminate", "disconnect"])
def test_pausing_the_host_and_ending_there(editor, env, ending):
    editor.begin(PROGRAM, "spin", env=env)
    process = editor.wait_for("process")["systemProcessId"]
    editor.wait_for_output("stdout", "spinning")
    assert (editor.go("pause")[0], editor.stop["reason"]) == ("spin", "pause")
    # On a busy machine it may be shown before it has taken hold.
    if "description" in editor.stop:
        editor.arrive()
    if ending == "continue":
        editor.value("going = False", "repl")
        assert editor.go() == 0
    elif ending == "terminate":
        endless = {"expression": "threading.Event().wait()", "frameId": editor.frames[0]["id"]}
        for seq, (command, arguments) in enumerate([("evaluate", endless), ("terminate", {})], 90):
            request = {"seq": seq, "type": "request", "command": command, "arguments": arguments}
            editor.write(framed(json.dumps(request).encode()))
        assert [editor.response()["success"] for _ in range(2)] == [True, False]
        assert editor.arrive() == 137
    else:
        editor.ask("disconnect")
        assert editor.process.wait(60) == 0
    assert not os.path.exists(f"/proc/{process}")


def test_pausing_a_host_that_waits(editor, env, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    editor.begin(PROGRAM, "blocked", tmp_path / "pipe", env=env)
    with open(tmp_path / "pipe", "w") as pipe:
        editor.wait_for_output("stdout", "reading")
        assert editor.go("pause") == ("blocked", 69)
        pipe.write("at last")
    assert (editor.arrive()[0], editor.value("word")) == ("blocked", "'at last'")
    assert editor.go() == 0


def test_child_processes_run_freely_and_wrong_requests_are_answered(env):
    with Editor(linesStartAt1=False) as editor:
        editor.break_at(PROGRAM, 63)
        assert editor.start(PROGRAM, "children", env=env) == ("children", 59)
        assert editor.output["stdout"] == "9 0\n"
        frame, stale = editor.frames[0]["id"], 2**31 - 1
        for command, arguments in [
            ("stackTrace", {"threadId": 1, "levels": "all"}),
            ("stackTrace", {"threadId": 5}),
            ("stackTrace", {"threadId": stale}),
            ("next", {"threadId": 5}),
            ("exceptionInfo", {"threadId": 1}),
            ("scopes", {}),
            ("variables", {"variablesReference": stale}),
            ("evaluate", {"expression": 1}),
            ("evaluate", {"expression": "1 // 0", "frameId": frame}),
            (
                "evaluate",
                {"expression": "'x' * 5_000_000", "frameId": frame, "context": "clipboard"},
            ),
            ("setVariable", {"variablesReference": frame}),
        ]:
            with pytest.raises(RefusedError):
                editor.ask(command, **arguments)
        assert editor.go("next", threadId=stale) == ("children", 59)
        assert (editor.go(), editor.value("n")) == (("square", 63), "4")
        assert editor.go() == 0


def test_a_statement_of_several_lines_is_hit_once(editor, env, tmp_path):
    program = tmp_path / "long.py"
    program.write_text(
        "for n in range(3):\n  a = max(\n   n,\n   1)\n  b = (0\n   if n else\n   a)\n"
    )
    editor.break_at(program, *({"line": n, "logMessage": f"{n}:{{n}}"} for n in (2, 5)))
    assert editor.start(program, env=env) == 0
    hits = editor.output["console"].split()
    assert [hit for hit in hits if hit[0] == "2"] == ["2:0", "2:1", "2:2"]
    # Line 5 is reached by a jump, and must not be missed.
    assert {hit for hit in hits if hit[0] == "5"} == {"5:0", "5:1", "5:2"}


def test_a_condition_that_python_cannot_compile_spoils_no_other(editor, env, tmp_path):
    program = tmp_path / "plain.py"
    program.write_text("x = 1\ny = 2\n")
    editor.break_at(program, {"line": 1, "condition": "-" * 100_000 + "1"}, 2)
    assert editor.start(program, env=env) == ("<module>", 2)
    assert changes(editor) == [(1, False, 1), (2, True, 2)]


def test_with_no_debugpy_a_breakpoint_on_the_host_says_so(editor, tmp_path):
    subprocess.run([OPENCL_PYTHON, "-m", "venv", "--without-pip", tmp_path], check=True)
    program = tmp_path / "plain.py"
    program.write_text("x = 1\nraise SystemError\n")
    editor.ask("setExceptionBreakpoints", filters=["uncaught"])
    editor.break_at(program, 1)
    assert editor.start(program, python=tmp_path / "bin/python") == 1
    told = editor.wait_for("breakpoint")["breakpoint"]
    assert (told["verified"], told["reason"]) == (False, "failed")
    assert told["message"] == f"A breakpoint on the host needs debugpy in {tmp_path}/bin/python"
    assert told["message"] in editor.output["console"]


# After each `#` is the line at which the host would stop.
LINES = '''\
import numba_dpex as nd, jax  # 1
from numba_dpex.experimental import device_func as helper  # 2
debugged = nd.kernel(debug=True)  # 3
# -
@helper  # -
def one(x):  # -
    return x  # -
@debugged  # -
def two(x):  # -
    pass  # -
@jax.jit  # 11
def traced(x):  # 12
    # 14
    y = build(  # 14
        "kernel void f()"  # -
        f"{{ {x} }}",  # -
        options=x,  # 17
    )  # 19
    z = """  int a; # 19
        int b; # -
    """.strip()  # 21
    @nd.kernel  # -
    def inner(item):  # -
        pass  # -
    return inner  # 25
def both(x):  # -
    return x  # 27
on_gpu = nd.device_func(both)  # 28
# -
'''


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_which_lines_are_the_hosts(editor, env, tmp_path, ending):
    path = tmp_path / "lines ü.py"
    path.write_text(LINES, "utf-8-sig", newline=ending)
    marks = [line.rpartition("# ")[2] for line in LINES.splitlines()]
    editor.break_at(path, *range(1, len(marks) + 1))
    editor.ask("launch", python=OPENCL_PYTHON, args=["-c", "pass"], env=env)
    editor.ask("configurationDone")
    assert editor.arrive() == 0
    assert changes(editor) == [(n, True, int(m)) for n, m in enumerate(marks, 1) if m != "-"]
