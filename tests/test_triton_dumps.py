"""Dumps of Triton's kernels, as a real GPU's driver writes them: no adapter has seen these."""

import re
import shutil

import pytest
from bugs.verdicts import marked_lines
from dumps import build_once, copy_dump, only, output, rows, run_ocloc
from tools import ROOT, TRITON_PYTHON, igcdbg, run

PROGRAMS = ROOT / "tests" / "programs" / "triton"
PROGRAM = PROGRAMS / "nested_calls.py"


def line(mark):
    (number,) = marked_lines(PROGRAM, mark)
    return number


@pytest.fixture
def built(triton_python, igc2):
    """A folder with `stages`, and further down the `dump` of IGC 2 without -g."""

    def build(folder):
        stages, below = folder / "stages", folder / "one/two/three"
        stages.mkdir()
        below.mkdir(parents=True)
        cache = {"TRITON_CACHE_DIR": folder / "cache"}
        assert run(TRITON_PYTHON, "-B", PROGRAM, stages, env=cache).returncode == 0
        run_ocloc(below, stages / "nested.spv", "bmg", "", igc2, ["-spirv_input"])

    return build_once(
        (PROGRAM, PROGRAM.read_text(), (PROGRAMS / "nested_helpers.py").read_text()), build
    )


@pytest.fixture
def dump(built):
    return built / "one/two/three/dump"


def calls(*arguments):
    """For each caller and callee: the lines of the calls, and their evidence."""
    found = {}
    for row in rows("scopes", *arguments):
        found.setdefault((row["parent"], row["function"]), set()).add(
            (row["call_line"], row["evidence"])
        )
    return found


def test_frames_have_what_the_source_leaves_no_doubt_of(dump):
    found = calls(dump)
    for name in "once", "either", "twice", "spread", "max":
        assert found["nested", name] == {(line(f"nested.{name}"), "ir")}
    assert found["once", "fetch"] == {(line("once"), "inferred")}
    assert found["either", "fetch"] == found["twice", "fetch"] == {(None, "ir")}
    sums = {(line("spread.first"), "inferred"), (line("spread.second"), "inferred")}
    assert found["spread", "sum"] - {(None, "ir")} == sums


def test_a_ttgir_tells_which_branch_was_compiled(built, dump):
    found = calls("--source", built / "stages", dump)
    assert found["either", "fetch"] == {(line("either.second"), "ir")}
    assert found["once", "fetch"] == {(line("once"), "ir")}
    assert found["twice", "fetch"] == {(None, "ir")}


def test_later_versions_name_their_locations(built, dump, tmp_path):
    text = (built / "stages/nested.ttgir").read_text()
    text = re.sub(r'= loc\(("[^"]*":\d+:\d+)\)', r'= loc("value"(\1))', text)
    (tmp_path / "nested.ttgir").write_text(text + "#loc900 = loc(callsite(#loc900 at #loc900))\n")
    assert calls("--source", tmp_path, dump)["either", "fetch"] == {(line("either.second"), "ir")}


def test_a_dump_without_ir_has_frames(dump, tmp_path):
    copy_dump(dump.parent, tmp_path / "elf", [".elf"])
    found = calls(tmp_path / "elf")
    assert found["nested", "once"] == {(line("nested.once"), "inferred")}
    assert found["nested", "max"] == {(line("nested.max"), "dwarf")}
    assert [caller for caller, callee in found if callee == "fetch"] == ["once", "either", "twice"]


def test_a_changed_source_names_nothing(dump, tmp_path):
    shutil.copy(PROGRAMS / "nested_helpers.py", tmp_path)
    (tmp_path / PROGRAM.name).write_text(PROGRAM.read_text().replace("* 3  #", "* 4  #"))
    found = calls("--source", tmp_path, dump)
    assert {callee for caller, callee in found if caller == "nested"} == {"?", "max"}
    assert "source-changed" in {row["kind"] for row in rows("doctor", "--source", tmp_path, dump)}


def test_each_line_is_in_its_own_file(dump):
    listed = re.findall(r"^  (\S+\.py):(\d+)  (.*)", output("disasm", dump), re.MULTILINE)
    assert any(file.endswith("/triton/language/standard.py") for file, _, _ in listed)
    for file, number, text in listed:
        assert (PROGRAMS / file).read_text().splitlines()[int(number) - 1].strip() == text.strip()


def test_doctor_and_vars_blame_triton(dump):
    findings = rows("doctor", dump)
    assert {(row["kind"], row["stage"]) for row in findings} == {
        ("no-variables", "Triton"),
        ("call-untraced", "Triton"),
    }
    assert {"name": "peak", "function": "nested"} in findings[0]["variables"]
    assert re.search(r"peak .*none: Triton does not say", output("vars", dump))


def test_records_of_variables_give_no_values(built, igc2, tmp_path):
    """As from 3.6 on: an address has the name of the value that is loaded from it."""
    text = (built / "stages/nested.llir").read_text().replace("LineTablesOnly", "FullDebug")
    function = re.search(r'^(!\d+) = distinct !DISubprogram\(name: "nested"', text, re.MULTILINE)[1]
    store = re.search(r"  store .*, (ptr addrspace\(1\) %\d+), .*!dbg (!\d+)", text)
    record = f"    #dbg_value({store[1]}, !9000, !DIExpression(), {store[2]})\n"
    (tmp_path / "nested.llir").write_text(
        text.replace(store[0], record + store[0])
        + f'!9000 = !DILocalVariable(name: "peak", scope: {function}, type: !9001)\n'
        + '!9001 = !DIBasicType(name: "int", size: 64, encoding: DW_ATE_signed)\n'
    )
    code = (
        "from triton._C.libtriton import intel; text = open('nested.llir').read();"
        "open('nested.spv', 'wb').write(intel.translate_to_spirv(text)[0])"
    )
    assert run(TRITON_PYTHON, "-c", code, cwd=tmp_path).returncode == 0
    run_ocloc(tmp_path, tmp_path / "nested.spv", "bmg", "-g", igc2, ["-spirv_input"])
    assert 'DILocalVariable(name: "peak"' in only(tmp_path / "dump", "*_codegen.ll").read_text()
    (peak,) = [row for row in rows("vars", tmp_path / "dump") if row["name"] == "peak"]
    assert not peak["locations"]


def test_breakpoints_stay_on_lines_that_only_call(dump):
    marks = "nested.once nested.twice nested.max spread.first spread.second nested.spread".split()
    commands = [f"-ex=break {PROGRAM.name}:{line(mark)}" for mark in marks]
    shown = igcdbg("gdb", "--dump", dump, "-batch", *commands).stdout
    assert [int(n) for n in re.findall(r"line (\d+)\.", shown)] == list(map(line, marks)), shown


def test_under_igcdbg_every_call_has_its_line(triton_python, tmp_path):
    output("run", "--dump-dir", tmp_path, triton_python, "-B", PROGRAM)
    found = calls(tmp_path)
    assert found["either", "fetch"] == {(line("either.second"), "ir")}
    assert found["twice", "fetch"] == {(line("twice.first"), "ir"), (line("twice.second"), "ir")}
    assert found["spread", "sum"] == {(line("spread.first"), "ir"), (line("spread.second"), "ir")}


def test_steps_keep_out_of_the_library_and_a_loop_stops_each_time(triton_python):
    commands = [f"tbreak {PROGRAM.name}:{line('nested.max')}", "run", *["step"] * 40]
    words = [f"-ex={command}" for command in commands]
    shown = igcdbg("gdb", "--optimized", "-batch", *words, "--args", triton_python, "-B", PROGRAM)
    lines = re.findall(r"^(\d+)\t(.*)", shown.stdout, re.MULTILINE)
    assert int(lines[0][0]) == line("nested.max") and "standard.py" not in shown.stdout
    assert sum(text.endswith("@ nested.loop") for _, text in lines) == 3
    assert any(text.endswith("@ spread.second") for _, text in lines)


@pytest.mark.parametrize(
    "kernel, instruction, text",
    [
        ("matmul_fp16", "dpas", "tl.dot"),
        ("matmul_blocks", "dpas", "tl.dot"),
        ("matmul_blocks", "load_block2d.ugm.d16.a64 ", "tl.load(a_tile"),
        ("matmul_blocks", "load_block2d.ugm.d16v.a64 ", "tl.load(b_tile"),
        ("matmul_blocks", "store_block2d", "tl.store"),
    ],
)
def test_a_built_in_is_on_the_line_that_asks_for_it(shared, kernel, instruction, text):
    """Triton gives them no location, and IGC's line table has the line of a load nearby."""
    listing = output("disasm", shared / "triton/out" / kernel / "bmg")
    parts = re.split(r"^  \S*matmul\.py:\d+(.*)", listing, flags=re.MULTILINE)
    pairs = zip(parts[1::2], parts[2::2], strict=True)
    (source,) = {source for source, code in pairs if instruction in code}
    assert text in source
