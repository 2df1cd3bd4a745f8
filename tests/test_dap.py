"""Sessions of an editor with `igcdbg dap`. The values are worked out from the kernels by hand."""

import os
import re
import shutil
import signal
from collections import Counter

import pytest
from dap_client import Editor, RefusedError
from tools import NUMBA_PYTHON, OPENCL_PYTHON, ROOT, SAMPLES, igcdbg

KERNELS = ROOT / "tests/gdb/kernels.py"
SOURCE = KERNELS.with_suffix(".cl")
CASES = ROOT / "tests/programs/for_editor.py"
SUM = SAMPLES / "opencl_sum.py"


@pytest.fixture
def editor():
    with Editor() as session:
        yield session


def results(editor):
    return [int(float(word)) for word in editor.output["stdout"].split()[2:]]


@pytest.mark.smoke
def test_a_session_on_the_opencl_sample(editor):
    (set_at,) = editor.break_at(SUM, {"line": 9, "condition": "left / 2 == 1.5 and right"})
    assert not set_at["verified"]
    assert editor.start(SUM) == ("kernel_sum", 9)
    placed = editor.wait_for("breakpoint")["breakpoint"]
    assert placed == {"id": set_at["id"], "verified": True, "line": 9}
    assert (editor.stop["reason"], editor.stop["hitBreakpointIds"]) == (
        "breakpoint",
        [placed["id"]],
    )
    assert [(frame["name"], frame["line"]) for frame in editor.frames] == [
        ("kernel_sum", 9),
        ("data_parallel_sum", 16),
        ("launch 1", 0),
        ("<module>", 26),
    ]
    assert editor.frames[0]["source"] == {"name": SUM.name, "path": str(SUM)}
    assert editor.item() == "3"
    assert len(editor.thread_names()) == 11
    assert editor.value("i", "hover", level=1) == "3"
    assert editor.go("next") == ("kernel_sum", 10)
    assert editor.values(editor.scope()) == {"left": "3.0", "right": "1.0", "total": "4.0"}
    assert editor.go("stepOut") == ("data_parallel_sum", 16)
    assert editor.go() == 0
    assert editor.output["stdout"].startswith("c = [ 1.  2.  3.")


def test_a_session_on_numba_dpex(editor):
    program = ROOT / "tests/programs/editor_arrays.py"
    # Lines 8 and 24 are blank, and outside the kernels.
    on_host = {"line": 24, "logMessage": "bonus {BONUS}"}
    editor.break_at(program, 8, {"line": 21, "condition": "matrix[i, k] == 3001"}, on_host)
    assert editor.start(program, python=NUMBA_PYTHON) == ("row_sums", 21)
    assert editor.item() == "2"
    assert editor.frames[-1]["line"] == 27
    variables = editor.children(editor.scope())
    assert [variables[name]["value"] for name in ("i", "total", "k")] == ["2", "0", "1"]
    assert variables["i"]["type"] == "int"
    assert editor.value("BONUS", "hover") == "100"

    matrix = variables["matrix"]
    assert (matrix["type"], matrix["indexedVariables"]) == ("int64[4, 1500]", 4)
    assert matrix["value"] == "[[0, 1, 2, 3, 4, 5, 6, 7, ...], ...]"
    row = editor.children(matrix)["[2]"]
    assert (row["indexedVariables"], row["evaluateName"]) == (1500, "matrix[2]")
    page = {"filter": "indexed", "start": 1498, "count": 100}
    assert editor.values(row, **page) == {"[1498]": "4498", "[1499]": "4499"}
    assert editor.value("matrix[1:3, -2:].T", "repl") == "[[2998, 4498],\n [2999, 4499]]"
    assert editor.values(editor.evaluate("matrix[:2, 1] * 2")) == {"[0]": "2", "[1]": "3002"}
    assert editor.values(editor.evaluate("matrix.shape")) == {"[0]": "4", "[1]": "1500"}

    assert editor.go("stepIn") == ("weigh", 12)
    assert editor.values(editor.scope())["product"].startswith("<")
    assert editor.go("stepOut") == ("row_sums", 21)
    assert editor.values(editor.scope())["(return) weigh"] == "3001"
    assert [editor.go("next")[1] for _ in range(4)] == [20, 21, 20, 22]
    assert editor.value("lanes total") == "5 | 4505 | 9005 | 13505"
    assert [editor.go("stepBack")[1] for _ in range(2)] == [20, 21]
    assert editor.value("(k, total)") == "(2, 3001)"

    row = editor.evaluate("matrix[2]")["variablesReference"]
    assert (
        editor.ask("setVariable", variablesReference=row, name="[2]", value="-1")["value"] == "-1"
    )
    editor.value("total += 10", "repl")
    assert editor.go() == 0
    assert editor.output["stdout"] == "out = [105, 4605, 3109, 13605]\n"
    assert re.findall(r"breakpoint at .*:(\d+)", editor.output["console"]) == ["8"]
    assert editor.output["console"].count("bonus 100") == 1


def stops_in_gdb(path, lines, options, *program):
    commands = [f'dprintf {path.name}:{line},"at {line} %d\\n",(int)global_id.x' for line in lines]
    script = [word for command in [*commands, "run"] for word in ("-ex", command)]
    output = igcdbg("gdb", *options, "-nx", "-batch", *script, "--args", *program).stdout
    return Counter(re.findall(r"^at (\d+) (\d+)$", output, re.MULTILINE))


@pytest.mark.parametrize("options", [[], ["--optimized"]], ids=["default", "optimized"])
@pytest.mark.parametrize(
    ("path", "lines", "program"),
    [
        # GDB may move lines 49 to 51 into the next function, when they have no code.
        (SOURCE, [46, 47, 48, *range(52, 61)], [OPENCL_PYTHON, KERNELS, "factorials"]),
        (SAMPLES / "loop_branch.py", range(9, 19), [NUMBA_PYTHON, SAMPLES / "loop_branch.py"]),
    ],
    ids=["opencl", "numba"],
)
def test_a_line_is_hit_where_and_as_often_as_in_gdb(editor, path, lines, program, options):
    editor.break_at(path, *({"line": n, "logMessage": f"at {n} {{global_id[0]}}"} for n in lines))
    assert editor.start(*program[1:], python=program[0], optimized=bool(options)) == 0
    hits = Counter(re.findall(r"^at (\d+) (\d+)$", editor.output["console"], re.MULTILINE))
    assert hits.total() > 50
    assert hits == stops_in_gdb(path, lines, options, *program)


def test_stepping_both_ways_through_a_loop_and_a_call(editor):
    editor.break_at(SOURCE, {"line": 55, "condition": "n == 3"})
    assert editor.start(KERNELS, "factorials") == ("factorials", 55)
    assert [editor.go("next")[1] for _ in range(4)] == [56, 57, 56, 57]
    assert [editor.go("stepIn") for _ in range(2)] == [("times", 48), ("times", 49)]
    assert editor.value("(left, right, product)") == "(2, 3, 6)"
    assert [editor.go("stepBack")[1] for _ in range(4)] == [48, 57, 56, 57]
    assert editor.value("(k, result)") == "(2, 1)"
    assert editor.go("reverseContinue") == ("factorials", 55)
    assert editor.stop["reason"] == "breakpoint"
    assert [editor.go("stepBack")[1] for _ in range(2)] == [54, 54]
    assert editor.stop["description"] == "This is the start of the work item"
    assert editor.go("reverseContinue") == ("factorials", 54)
    assert editor.go() == ("factorials", 55)
    assert [editor.go("next")[1] for _ in range(8)] == [56, 57, 56, 57, 56, 58, 59, 60]
    assert editor.go("next") == 0
    assert results(editor) == [1, 1001, 2002, 3006, 4024, 5120, 6720, 12040]


def test_a_breakpoint_ends_a_step_over_its_function(editor):
    editor.break_at(SOURCE, {"line": 57, "hitCondition": "1"})
    assert editor.start(KERNELS, "factorials") == ("factorials", 57)
    assert editor.item() == "2"
    wish = {"name": "times"}
    (placed,) = editor.ask("setFunctionBreakpoints", breakpoints=[wish])["breakpoints"]
    assert placed["verified"]
    assert editor.go("next") == ("times", 48)
    assert (editor.stop["reason"], editor.item()) == ("function breakpoint", "2")
    assert (editor.go(), editor.item()) == (("times", 48), "3")


def test_a_step_waits_at_a_barrier_for_the_other_threads(editor):
    editor.break_at(SOURCE, {"line": 38, "condition": "global_id[0] == 63 and gap == 16"})
    assert editor.start(KERNELS, "prefix_sums", device="skl") == ("prefix_sums", 38)
    assert [editor.go("next")[1] for _ in range(4)] == [39, 40, 41, 37]
    assert (editor.item(), editor.value("sums[[0, 15, 31]]")) == ("63", "[1, 16, 32]")


@pytest.mark.parametrize(
    ("rule", "items"),
    [("3", ["2"]), ("% 10", ["9", "19"]), (">22", ["22", "23"]), ("<= 2", ["0", "1"])],
)
def test_hit_counts(editor, rule, items):
    editor.break_at(SOURCE, {"line": 29, "hitCondition": rule})
    editor.begin(KERNELS, "grid")
    stopped = []
    while editor.arrive() != 0:
        stopped.append(editor.value("group_id[1] * 12 + group_id[0] * 6 + lane"))
        # An editor sends all of a file's breakpoints whenever one of them changes.
        editor.break_at(SOURCE, {"line": 29, "hitCondition": rule}, 100 + len(stopped))
        editor.ask("continue", threadId=editor.thread)
    assert stopped == items


def test_log_points_and_breakpoints_that_are_wrong(editor):
    placed = editor.break_at(
        SOURCE,
        {"line": 22, "condition": "i > 37", "logMessage": "{{x}} is {x}, {wide * 2}} {nothing}"},
        {"line": 22, "condition": "i == 38 and (0, 1)[i]"},
        {"line": 18, "condition": "i >"},
        {"line": 18, "condition": "i = 1"},
        {"line": 18, "hitCondition": "% 0"},
        {"line": 18, "logMessage": "{i"},
    )
    assert [each["reason"] for each in placed] == ["pending"] * 2 + ["failed"] * 4
    assert placed[2]["message"].startswith("SyntaxError")
    assert editor.start(KERNELS, "fractions") == ("fractions", 22)
    assert editor.item() == "38"
    assert editor.go() == 0
    first, failure, second = editor.output["console"].splitlines()
    assert first == "{x} is 9.5, 9.5} <NameError: name 'nothing' is not defined>"
    assert "IndexError" in failure
    assert second.startswith("{x} is -9.75, 9.75}")


def watch(editor, parent, name, **fields):
    where = {"variablesReference": parent["variablesReference"]} if parent else {}
    info = editor.ask("dataBreakpointInfo", name=name, **where)
    wish = {"dataId": info["dataId"], **fields}
    return editor.ask("setDataBreakpoints", breakpoints=[wish])["breakpoints"][0]


def test_data_breakpoints(editor):
    editor.break_at(SOURCE, {"line": 56, "condition": "n == 4", "hitCondition": "1"})
    editor.start(KERNELS, "factorials")
    assert (
        "only in a buffer" in watch(editor, editor.scope(), "result", accessType="read")["message"]
    )
    assert watch(editor, editor.scope(), "result", condition="result > 2")["verified"]
    for expected in ("6", "24"):
        editor.go()
        assert (editor.stop["reason"], editor.value("result")) == ("data breakpoint", expected)

    assert watch(editor, editor.evaluate("out"), "[6]")["verified"]
    for line, expected in ((58, "720"), (59, "6720")):
        editor.go()
        assert (editor.item(), editor.value("out[6]")) == ("6", expected)
        assert editor.stop["description"].startswith("out[6] is written by work item 6 at ")
        assert editor.stop["description"].endswith(f"kernels.cl:{line}")
    assert watch(editor, None, "in[5]", accessType="read")["verified"]
    assert (editor.go("reverseContinue"), editor.item()) == (("factorials", 54), "5")
    assert editor.ask("dataBreakpointInfo", name="out")["dataId"] is None
    editor.ask("setDataBreakpoints", breakpoints=[])
    assert editor.go() == 0


def test_structs_vectors_and_changes_to_them(editor):
    editor.break_at(SOURCE, {"line": 12, "condition": "i == 2"})
    editor.start(KERNELS, "types")
    variables = editor.children(editor.scope())
    assert list(variables) == ["in", "out", "i", "row", "p", "table"]
    assert variables["row"]["value"] == "[8., 9., 10., 11.]"
    assert variables["p"]["value"] == "point(id=2, at=[8., 9.])"
    assert variables["table"]["value"] == "[[2, 1, 2], [3, 4, 10]]"
    assert (variables["in"]["type"], variables["in"]["indexedVariables"]) == ("float32 *", 16)
    assert editor.values(variables["in"], start=15) == {"[15]": "15.0"}
    assert editor.values(variables["p"], filter="indexed") == {}
    assert editor.values(editor.scope("Work item"))["global_id"] == "(2,)"

    def change(parent, name, value):
        reference = parent["variablesReference"]
        return editor.ask("setVariable", variablesReference=reference, name=name, value=value)

    at = editor.children(variables["p"])["at"]
    assert change(at, "[1]", "i * 50")["value"] == "100.0"
    assert change(variables["in"], "[0]", "5")["value"] == "5.0"
    assert change(editor.scope(), "row", "row[::-1]")["value"] == "[11., 10., 9., 8.]"
    lanes = editor.evaluate("lanes table[1][0]")
    assert change(lanes, "work item 3", "1000")["value"] == "1000"
    editor.ask("setExpression", expression="table[1, 2]", value="0", frameId=editor.frames[0]["id"])
    with pytest.raises(RefusedError, match="NameError"):
        change(editor.scope(), "i", "nothing")
    with pytest.raises(RefusedError):
        editor.value("i = 0", "hover")
    assert editor.go() == 0
    assert results(editor)[8:] == [111, 110, 109, 108, 1025, 1026, 1027, 1028]


def test_lanes_in_a_branch(editor):
    editor.break_at(SOURCE, {"line": 21, "condition": "i == 3"})
    editor.start(KERNELS, "fractions")
    assert editor.thread_names()[editor.thread + 1] == "work item 4, group 0, lane 4, masked off"
    lanes = editor.children(editor.scope("Lanes"))
    assert lanes["x"]["value"].startswith("0.0 | - | - | 0.75 | - | - | 1.5 | ")
    assert lanes["in"]["value"] == editor.value("in")
    each = editor.values(lanes["wide"])
    assert (each["work item 6"], each["work item 7"]) == ("0.75", "<masked off>")
    # It waits where the branch ends, on line 22.
    assert editor.go("next", threadId=editor.thread + 1) == ("fractions", 23)
    assert (editor.item(), editor.value("x")) == ("4", "1.0")


def test_a_million_work_items(editor):
    editor.break_at(SOURCE, {"line": 65, "condition": "i == 1_000_000"})
    editor.start(KERNELS, "many")
    assert editor.item() == "1000000"
    assert 8 < len(editor.thread_names()) <= 65
    given = editor.evaluate("in")
    assert given["indexedVariables"] == 1 << 20
    assert editor.values(given, start=777_777, count=1) == {"[777777]": "777777"}
    unpaged = editor.children(given)
    assert (len(unpaged), unpaged["..."]["value"]) == (1001, "1047576 more")
    assert editor.values(unpaged["..."], count=1) == {"[1000]": "1000"}
    for item in ("1000001", "1048575", "999000"):
        editor.value(f"work-item {item}", "repl")
        assert (editor.arrive(), editor.item(), editor.value("i")) == (("many", 65), item, item)
    with pytest.raises(RefusedError, match="go from 0 to 1048575"):
        editor.value("work-item 1048576", "repl")


def test_pausing_an_endless_kernel(editor):
    editor.break_at(SOURCE, {"line": 70, "logMessage": "begun"})
    editor.begin(KERNELS, "endless")
    editor.wait_for_output("console", "begun")
    assert editor.thread_names() == {1: "host"}
    with pytest.raises(RefusedError, match="not stopped"):
        editor.ask("stackTrace", threadId=1)
    assert editor.go("pause") == ("endless", 71)
    assert editor.stop["reason"] == "pause"
    editor.ask("next", threadId=editor.thread)
    assert editor.go("pause") == ("endless", 71)
    editor.value("in[0:4] = 9", "repl")
    editor.ask("continue", threadId=editor.thread)
    assert editor.arrive() == 0
    assert results(editor) == [9] * 4


@pytest.mark.parametrize("ending", ["terminate", "disconnect", "close", "signal"])
def test_the_program_ends_with_the_session(editor, ending):
    editor.break_at(SOURCE, {"line": 70, "logMessage": "begun"})
    editor.begin(KERNELS, "endless")
    program = editor.wait_for("process")["systemProcessId"]
    editor.wait_for_output("console", "begun")
    if ending == "terminate":
        editor.ask("terminate")
        assert editor.arrive() == 137
    else:
        {
            "disconnect": lambda: editor.ask("disconnect"),
            "close": editor.process.stdin.close,
            "signal": editor.process.terminate,
        }[ending]()
        assert editor.process.wait(60) == 0
    assert not os.path.exists(f"/proc/{program}")


def test_pausing_the_host(editor):
    editor.ask("launch", program="sleep", args=["1000"])
    editor.ask("configurationDone")
    assert editor.go("pause") == ("no kernel is running", 0)
    assert editor.ask("scopes", frameId=editor.frames[0]["id"]) == {"scopes": []}
    assert editor.value("2 ** 10") == "1024"
    for command in ("next", "reverseContinue", "exceptionInfo"):
        with pytest.raises(RefusedError):
            editor.ask(command, threadId=1)


def test_a_fault_is_an_exception_that_can_be_gone_back_from(editor):
    assert editor.start(CASES, "fault") == ("stray", 16)
    assert (editor.stop["reason"], editor.item(), editor.value("at")) == ("exception", "2", "4")
    report = editor.ask("exceptionInfo", threadId=editor.thread)["description"]
    assert report.startswith(editor.stop["text"])
    assert "for_editor.py:16" in report
    assert report in editor.output["console"]
    assert [editor.go("stepBack")[1] for _ in range(2)] == [16, 15]
    assert editor.go() == ("stray", 16)
    assert editor.go() == 3


def test_a_nan_is_an_exception_that_can_be_explained_and_passed(editor):
    assert editor.start(ROOT / "tests/gdb/why.py", checkNan=True) == ("long_loop", 32)
    assert (editor.stop["reason"], editor.item()) == ("exception", "0")
    assert "sqrt(-4) = nan" in editor.ask("exceptionInfo", threadId=editor.thread)["description"]
    lines = editor.value("why first", "repl").splitlines()
    assert lines[0].startswith("first = 0.0, written by work item 0 at why.cl:28: ")
    assert lines[1] == "  a[0] = 0.0, from before this launch"
    with pytest.raises(RefusedError, match="NameError"):
        editor.value("why nothing", "repl")
    assert editor.go() == ("chain", 23)


def test_the_programs_surroundings_and_output(editor, tmp_path):
    env = {"ONE": "a=b ü", "HOME": None}
    assert editor.start(CASES, "printing", "two words", "$X", cwd=tmp_path, env=env) == 0
    assert editor.output["stdout"] == (
        f"before a=b ü None {tmp_path} ['two words', '$X']\n"
        "Content-Length: 2\r\n\r\n{}\0\ufffd\ufffd\ufffditem 0\nitem 1\n"
    )
    assert editor.output["stderr"] == "''\n€" + "x" * 300_000


@pytest.mark.parametrize(
    ("case", "stop", "text"),
    [("generated", ("made", 2), "int n = 42;"), ("cell", ("in_cell", 4), "= 11;")],
)
def test_source_that_is_in_no_file(editor, case, stop, text):
    assert editor.start(CASES, case, stopOnEntry=True) == stop
    assert editor.stop["reason"] == "entry"
    source = editor.frames[0]["source"]
    assert editor.ask("loadedSources")["sources"] == [source]
    reference = {"sourceReference": source["sourceReference"]}
    assert text in editor.ask("source", **reference)["content"].splitlines()[stop[1] - 1]
    wishes = [{"line": stop[1] + 1}]
    assert editor.ask("setBreakpoints", source=reference, breakpoints=wishes)["breakpoints"]
    assert editor.go() == (stop[0], stop[1] + 1)


def test_machine_code_and_registers(editor):
    editor.break_at(SOURCE, {"line": 29, "condition": "cell == 8"})
    editor.start(KERNELS, "grid")
    here = editor.frames[0]["instructionPointerReference"]
    listing = editor.ask(
        "disassemble", memoryReference=here, instructionOffset=-2000, instructionCount=2100
    )["instructions"]
    addresses = [int(each["address"], 16) for each in listing]
    assert len(listing) == 2100
    assert addresses == sorted(set(addresses))
    assert listing[0]["presentationHint"] == "invalid"
    assert (listing[2000]["address"], listing[2000]["line"]) == (here, 29)
    assert listing[1999]["line"] == 28
    store = next(each for each in listing[2000:] if each["instruction"].count("send"))

    editor.go("stepIn", granularity="instruction")
    assert editor.frames[0]["instructionPointerReference"] == listing[2001]["address"]
    editor.go("stepBack", granularity="instruction")
    assert editor.frames[0]["instructionPointerReference"] == here
    wish = {"instructionReference": here, "offset": int(store["address"], 16) - int(here, 16)}
    editor.break_at(SOURCE)
    editor.ask("setInstructionBreakpoints", breakpoints=[wish])
    editor.go()
    assert editor.stop["reason"] == "instruction breakpoint"
    assert editor.frames[0]["instructionPointerReference"] == store["address"]

    registers = editor.children(editor.scope("Registers"))
    assert registers["mask"]["value"] == "0x3f"
    editor.ask("setInstructionBreakpoints", breakpoints=[])
    editor.go("next")
    doubled = "00000000 00000002 00000004 0000000c 0000000e 00000010"
    registers = editor.children(editor.scope("Registers")).values()
    holder = next(each for each in registers if each["value"].startswith(doubled))
    assert editor.values(holder)["int32"].startswith("[0, 2, 4, 12, 14, 16, ")


def test_a_capture_in_place_of_a_program(editor, tmp_path):
    program = shutil.copy(SUM, tmp_path / "gone.py")
    env = {"IGCDBG_BUILD_OPTIONS": "-g -cl-opt-disable"}
    capture = igcdbg("run", "--capture", tmp_path / "sum.zip", OPENCL_PYTHON, program, env=env)
    assert capture.returncode == 0
    program.unlink()
    with pytest.raises(RefusedError, match="cannot run on skl"):
        editor.ask("launch", replay=tmp_path / "sum.zip", device="skl")
    editor.break_at("/elsewhere/gone.py", {"line": 10, "condition": "left == 7"})
    assert editor.start(replay="sum.zip", cwd=tmp_path) == ("kernel_sum", 10)
    assert editor.value("total") == "8.0"
    reference = editor.frames[0]["source"]["sourceReference"]
    assert editor.ask("source", sourceReference=reference)["content"] == SUM.read_text()
    assert editor.go() == 0


def test_a_file_that_the_editor_knows_by_a_link_and_with_lines_from_0(tmp_path):
    link = tmp_path / "a ü.cl"
    link.symlink_to(SOURCE)
    with Editor(linesStartAt1=False, columnsStartAt1=False) as editor:
        editor.break_at(link, 27)
        assert editor.start(KERNELS, "grid") == ("grid", 27)
        assert (editor.value("cell"), editor.frames[0]["column"]) == ("0", 0)
        assert editor.frames[0]["source"] == {"name": link.name, "path": str(link)}


def test_a_program_that_dies_of_a_signal(editor):
    assert editor.start("/bin/sh", "-c", "kill -USR1 $$", python=None) == 128 + signal.SIGUSR1
    assert "was ended by a signal: User defined signal 1" in editor.output["console"]


def test_running_without_debugging(editor):
    editor.break_at(CASES, 15)
    assert editor.start(CASES, "fault", noDebug=True) == 3
    assert "for_editor.py:16" in editor.output["console"]
