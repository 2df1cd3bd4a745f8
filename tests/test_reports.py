"""Suppressions, reports as JSON, and one report for one cause. The counts follow from the kernels:
ten work items on buffers of eight elements, so that work items 8 and 9 overrun."""

import json
import re
import shutil

import pytest
from dap_client import Editor, RefusedError
from tools import NUMBA_PYTHON, OPENCL_PYTHON, ROOT, igcdbg

PROGRAM = ROOT / "tests/programs/known_reports.py"
LINES = {
    mark[1]: number
    for number, text in enumerate(PROGRAM.read_text().splitlines(), 1)
    if (mark := re.search(r" (?://|#) ([\w.]+)$", text))
}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def suppress(text):
    with open("known.supp", "w", newline="") as file:
        file.write(text)
    return "--suppress=known.supp"


def run(*options, kernels="", program=(OPENCL_PYTHON, PROGRAM), **settings):
    """Gives the finished process, with its JSON as `json`."""
    command = [*options, *program, *kernels.split()]
    finished = igcdbg("run", "--report-json=out.json", *command, **settings)
    with open("out.json") as file:
        finished.json = json.load(file)
    assert finished.json["exit_status"] == finished.returncode
    return finished


def kernels_of(finished):
    return [report["kernel"] for report in finished.json["reports"]]


def lines_of(report):
    return [frame["line"] for frame in report["frames"]]


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    """It replays without Python, and so quickly."""
    path = tmp_path_factory.mktemp("capture") / "three.zip"
    igcdbg("run", "--capture", path, OPENCL_PYTHON, PROGRAM, "peek", "poke", "clash")
    return ("--check-races", "--replay", path)


@pytest.mark.parametrize(
    "pattern, left",
    [
        ("out-of-bounds", "clash"),
        ("*", ""),
        ("use-after-free", "peek poke clash"),
        ("out-of-bounds:poke", "peek clash"),
        ("out-of-bounds:pok", "peek poke clash"),
        ("*:at", "poke clash"),
        ("race:known_*.py", "peek poke"),
        ("* kernel=p*e", "peek clash"),
        ("* kernel=at", "peek poke clash"),
        ("* function=peek", "poke clash"),
        ("* file=programs/known_reports.py", ""),
        ("* file=reports.py", "peek poke clash"),
        (f"* function=at line={LINES['at']}", "poke clash"),
        (f"* function=at line={LINES['peek']}", "peek poke clash"),
        (f"race line={LINES['clash.read']}", "peek poke"),
        (f"race line={LINES['clash.write']}", "peek poke"),
        ("* access=read", "poke clash"),
        ("* memory=global", ""),
        ("* memory=local", "peek poke clash"),
        ("* overrun=8", "clash"),
        ("* caller=launch", ""),
        ("* caller=other", "peek poke clash"),
        ("\ufeff# ours\r\n\r\n\t*:peek\t# why\r\n  *  kernel=poke", "clash"),
    ],
)
def test_patterns(capture, pattern, left):
    finished = run(suppress(pattern), *capture, program=())
    faults = [each for each in finished.json["reports"] if each["kind"] != "race"]
    races = [each for each in finished.json["reports"] if each["kernel"] == "clash"]
    assert [each["kernel"] for each in faults + races] == left.split()


def test_each_occurrence_is_tried_and_counted():
    finished = run(suppress("\nout-of-bounds overrun=4\n"), kernels="poke poke")
    (report,) = finished.json["reports"]
    assert (report["work_item"]["global_id"], report["count"], report["launches"]) == ([9], 2, 2)
    assert finished.json["suppressed"] == [
        {
            "pattern": "out-of-bounds overrun=4",
            "origin": "known.supp:2",
            "default": False,
            "count": 2,
            "launches": 2,
        }
    ]
    assert "suppressed 2 times in 2 launches, by known.supp:2: out-of" in finished.stderr


@pytest.mark.smoke
def test_a_report_prints_a_pattern_that_suppresses_it_and_no_other(tmp_path):
    program = (OPENCL_PYTHON, shutil.copy(PROGRAM, tmp_path / "odd [name] é#.py"))
    options = ["--check-races", "--print-suppressions"]
    first = run(*options, kernels="later clash leave=128", program=program)
    blocks = re.findall(r"  to suppress it:\n((?:    .*\n)+)", first.stderr)
    printed = [[line.strip() for line in block.splitlines()] for block in blocks]
    assert printed == [report["suppressions"] for report in first.json["reports"]]
    known = suppress("".join(blocks))
    second = run(*options, known, "--raise", kernels="later clash leave=128", program=program)
    assert (second.returncode, second.stdout) == (0, first.stdout)
    assert kernels_of(run(known, kernels="later poke", program=program)) == ["poke"]


def test_a_launch_is_not_given_up_for_suppressed_faults():
    finished = run(suppress("out-of-bounds"), kernels=f"poke={(1 << 20) + 128}")
    assert finished.json["suppressed"][0]["count"] == (1 << 20) + 120
    assert finished.returncode == 0


def test_a_suppressed_report_fails_no_test(tmp_path):
    tests = "from known_reports import launch\n"
    tests += "".join(f"def test_{name}(): launch('{name}')\n" for name in ("peek", "poke"))
    (tmp_path / "test_it.py").write_text(tests)
    pytest_run = (OPENCL_PYTHON, "-m", "pytest", "-p", "no:cacheprovider")
    finished = run(suppress("*:peek"), program=pytest_run, env={"PYTHONPATH": PROGRAM.parent})
    assert "FAILED test_it.py::test_poke" in finished.stdout
    assert "1 failed, 1 passed" in finished.stdout
    assert kernels_of(finished) == ["poke"]


def test_gdb_passes_suppressed_faults_both_ways():
    commands = [f"tbreak known_reports.py:{LINES['leave.after']}", "run", "next", "print twice"]
    commands += [f"tbreak known_reports.py:{LINES['leave']}", "reverse-continue", "continue"]
    commands += ["backtrace", "continue"]
    options = [suppress("*:peek\nbarrier"), "-n", "-batch", *(f"-ex={each}" for each in commands)]
    finished = igcdbg(
        "gdb", *options, "--args", OPENCL_PYTHON, PROGRAM, "peek", "leave=128", "poke"
    )
    text = finished.stdout + finished.stderr
    assert "$1 = 0\n" in text and "leave [0, 2, 4, 6, 8, 10, 12, 14]" in text
    assert text.count("received signal") == 1 and re.search(r"#0 .*poke", text)
    assert "suppressed in 1 launch, by known.supp:1: *:peek" in text


def test_an_editor_passes_suppressed_faults(tmp_path):
    with Editor() as editor:
        with pytest.raises(RefusedError, match=r"known\.supp: No such file"):
            editor.begin(PROGRAM, cwd=tmp_path, suppress="known.supp")
        suppress("*:peek")
        stop = editor.start(PROGRAM, "peek", "poke", cwd=tmp_path, suppress="known.supp")
        assert stop == ("poke", LINES["poke"])


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("race\r\n\r\nraces", "known.supp:3: 'races' is no kind"),
        ("timeout", "known.supp:1: 'timeout' cannot be suppressed"),
        ("race: k", "a name must follow the colon"),
        ("race fun=k", "'fun' is no field"),
        ("race file=my file.py", "'file.py' is no FIELD=VALUE"),
        ("race kernel=", "'kernel' has no value"),
        ("race kernel=a kernel=b", "'kernel' is given twice"),
        ("race line=4294967297", "'line' takes a number"),
        ("* access=load", "'access' takes read, write or atomic"),
        ("r\0a\0c\0e\0", "known.supp: not text"),
        pytest.param("#" * (1 << 20) + "\n", "known.supp: larger than the limit", id="large"),
    ],
)
def test_a_bad_pattern_is_refused_before_the_run(text, complaint):
    finished = igcdbg("run", suppress(text), "echo", "ran")
    assert (finished.returncode, finished.stdout) == (2, "")
    assert complaint in finished.stderr


@pytest.mark.parametrize("path", ["absent/out.json", ".", ""])
def test_a_bad_place_for_json_is_refused_before_the_run(path):
    finished = igcdbg("run", "--report-json", path, "echo", "ran")
    assert (finished.returncode, finished.stdout) == (2, "")
    assert f"cannot write {path}" in finished.stderr


def test_the_fields_of_json(capture):
    finished = run(*capture, program=())
    peek, race = finished.json["reports"][0], finished.json["reports"][-1]
    assert f"igcdbg: {peek.pop('text')}\n" in finished.stderr
    assert peek.pop("summary").startswith("kernel peek: read") and peek.pop("code_offset") > 0
    file = str(PROGRAM)
    assert peek.pop("host_frames")[0] == dict(function="launch", file=file, line=LINES["launch"])
    assert peek == {
        "kind": "out-of-bounds",
        "kernel": "peek",
        "count": 2,
        "launches": 1,
        "launch": 1,
        "access": {"type": "read", "size": 4},
        "memory": "global",
        "object": {"name": "argument 'a'", "offset": 32, "size": 32},
        "work_item": {"global_id": [8], "local_id": [8], "group_id": [0]},
        "frames": [dict(function=name, file=file, line=LINES[name]) for name in ("at", "peek")],
        "other": None,
        "related": [],
        "suppressions": [
            f"out-of-bounds kernel=peek function=at file={PROGRAM.name} line={LINES['at']}"
        ],
    }
    sides = {
        side["access"]["type"]: (side["work_item"]["global_id"], lines_of(side))
        for side in (race, race["other"])
    }
    assert sides == {"write": ([0], [LINES["clash.write"]]), "read": ([9], [LINES["clash.read"]])}


def test_json_has_a_launch_that_timed_out_whatever_the_patterns():
    spin = "from launches import *; launch(program.spin, 128, (128,))"
    options = [suppress("*"), "--timeout=0.2", OPENCL_PYTHON, "-c", spin]
    finished = run(*options, program=(), env={"PYTHONPATH": ROOT / "tests"})
    (report,) = finished.json["reports"]
    assert (report["kind"], report["kernel"], report["frames"]) == ("timeout", "spin", [])


def test_the_manual_has_each_kind():
    kinds = re.findall(r'ROW\(KIND_\w+, "(.*?)"', (ROOT / "runtime/checks/kinds.h").read_text())
    table = (ROOT / "docs/reports.md").read_text().split("\n## ")[1]
    assert sorted(re.findall(r"^\| `(.*?)`", table, re.M)) == sorted(kinds)


@pytest.mark.parametrize("device", ["pvc", "skl"])
def test_one_cause_gives_one_report(device):
    kernels = "bump later add inlined unrolled both_ends two_arrays"
    finished = run("--device", device, kernels=kernels)
    found = [
        [(each["access"]["type"], lines_of(each)[-1]) for each in [report, *report["related"]]]
        for report in finished.json["reports"]
    ]
    assert [sorted(cause) for cause in found] == [
        [("read", LINES["bump"]), ("write", LINES["bump"])],
        [("read", LINES["later.read"]), ("write", LINES["later.write"])],
        [("read", LINES["add"]), ("write", LINES["add"])],
        [("read", LINES["inlined.first"]), ("read", LINES["inlined.second"])],
        [("write", LINES["unrolled"])],
        [("read", LINES["both_ends.left"])],
        [("read", LINES["both_ends.right"])],
        [("write", LINES["two_arrays.a"])],
        [("write", LINES["two_arrays.b"])],
    ]
    assert finished.stderr.count("igcdbg: ") == len(found)
    assert finished.stderr.count("\n  with the same cause: write of 4 bytes") == 3
    assert finished.json["reports"][4]["count"] == 40


def test_one_cause_gives_one_report_for_traps_and_read_only_buffers():
    finished = run("--device=skl", kernels="bump_row askew bad_bin bad_divisor overwrite")
    found = [
        [lines_of(each)[0] for each in [report, *report["related"]]]
        for report in finished.json["reports"]
    ]
    assert found == [
        [LINES["bump_row"], LINES["bump_row"]],
        [LINES["askew.read"], LINES["askew.write"]],
        [LINES["bad_bin.division"], LINES["bad_bin.read"]],
        [LINES["bad_divisor.read"], LINES["bad_divisor.division"]],
        [LINES["overwrite.first"], LINES["overwrite.second"]],
    ]


def test_a_suppressed_read_does_not_take_its_write_along():
    finished = run(suppress("* access=read"), kernels="bump")
    assert [report["access"]["type"] for report in finished.json["reports"]] == ["write"]


PRODUCTS = """
import dpnp, numpy as np
def check(product, depth):
    assert (dpnp.asnumpy(product) == depth).all()
def ones(*shape):
    return dpnp.asarray(np.ones(shape, "f4"))
check(ones(5, 7) @ ones(7, 3), 7)
check(ones(17, 33).T @ ones(17, 9), 17)
check(ones(17, 33).T @ ones(9, 17).T, 17)
"""
# A matrix of 64 rows that claims to have 80.
TOO_SHORT = """
import dpctl.memory, dpctl.tensor
class Claim:
    memory = dpctl.memory.MemoryUSMDevice(64 * 8 * 4)
    __sycl_usm_array_interface__ = dict(memory.__sycl_usm_array_interface__, shape=(80, 8),
                                        typestr="|f4", strides=None)
dpnp.asarray(dpctl.tensor.asarray(Claim())) @ ones(8, 3)
"""


def test_only_the_harmless_reports_of_onemkl_are_suppressed():
    def run_python(text, *options):
        return run("--device=skl", *options, program=(NUMBA_PYTHON, "-c", text))

    harmless = run_python(PRODUCTS)
    assert harmless.returncode == 0 and "as harmless in oneMKL" in harmless.stderr
    shown = run_python(PRODUCTS, "--no-default-suppressions").json
    assert {report["kind"] for report in shown["reports"]} == {"out-of-bounds", "barrier"}
    assert not shown["suppressed"]
    (report,) = run_python(PRODUCTS + TOO_SHORT).json["reports"]
    assert (report["kind"], report["object"]["size"]) == ("out-of-bounds", 64 * 8 * 4)


def test_defaults_do_not_hide_a_kernel_of_the_users():
    assert kernels_of(run(kernels="sgemm_nocopy_nn_own")) == ["sgemm_nocopy_nn_own"]
