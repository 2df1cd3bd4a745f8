"""Whole tensors under the debugger. tests/gdb has what Triton's interpreter cannot check."""

import re

from dap_client import Editor
from dumps import only, rows
from tools import IGCDBG, ROOT, SAMPLES, igcdbg, run

PROOF = ROOT / "tests/proof"
MATMUL = SAMPLES / "triton_matmul.py"
SPIN = ROOT / "tests/gdb/triton-spin.py"


def test_every_stop_and_element_is_the_interpreters(torch_python):
    checker = [PROOF / "against_interpreter.py", PROOF / "triton_kernels.py", "--igcdbg", IGCDBG]
    result = run(torch_python, *checker, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    assert int(re.search(r"(\d+) elements, 0 wrong, 0 missing", result.stdout)[1]) > 300_000


def test_an_editor_stops_once_in_each_program(triton_python):
    with Editor() as editor:
        editor.break_at(MATMUL, {"line": 15, "condition": "k == 32"})
        assert editor.start(MATMUL, python=triton_python, device="bmg") == ("matmul", 15)
        assert list(editor.thread_names().values()) == ["host", "program (0, 0), 4 warps"]
        acc = editor.children(editor.scope())["acc"]
        assert acc["type"] == "float32[32, 32]"
        row = editor.children(acc, start=2, count=1)["[2]"]
        assert list(editor.values(row, start=0, count=3).values()) == ["-64.0", "0.0", "64.0"]
        assert editor.value("a_ptrs[1, :2]") == "[128, 129] (offsets into a_ptr)"
        assert editor.go("next") == ("matmul", 11)
        assert editor.value("acc[2, 0]") == "-128.0"
        assert editor.go("stepBack") == ("matmul", 15)
        assert editor.value("acc[2, 0]") == "-64.0"
        assert editor.go() == ("matmul", 15)
        assert editor.value("tl.program_id(0)") == "1"
        editor.break_at(MATMUL, 16)
        assert editor.go() == ("matmul", 16)
        assert editor.go("stepIn") == ("clamp", 21)
        assert editor.value("rows[1]", level=1) == "33"
        assert editor.go("stepOut") == ("matmul", 16)


def test_a_pause_comes_between_statements(triton_python):
    with Editor() as editor:
        editor.break_at(SPIN, 11)
        assert editor.start(SPIN, python=triton_python) == ("spin", 10)
        assert editor.value("x[0]") == "0"
        editor.break_at(SPIN)
        for _ in range(10):
            editor.ask("continue", threadId=editor.thread)
            assert editor.go("pause") in (("spin", 9), ("spin", 10))
            assert editor.value("x[127] - x[0]") == "127"
        editor.value("flag[0] = 1", "repl")
        assert editor.go() == 0


def test_a_damaged_description_is_refused(triton_python, tmp_path):
    session = ["-batch", "-ex", "run", "--args", triton_python, MATMUL]
    assert igcdbg("gdb", "--device", "bmg", "--dump-dir", tmp_path, *session).returncode == 0
    assert {row["name"] for row in rows("vars", tmp_path)} >= {"acc", "a_ptrs", "low"}
    module = only(tmp_path, "*/*.spv")
    whole = module.read_bytes()
    for good, bad in (b'"frame":0', b'"frame":9'), (b'"float32"', b'"float33"'), (b"]}]}", b"]}]]"):
        module.write_bytes(whole.replace(good, bad))
        result = igcdbg("vars", tmp_path)
        assert result.returncode and "description of a marked build is malformed" in result.stderr
