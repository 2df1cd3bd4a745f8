"""Scopes and variables that IGC loses, from dumps alone. test_proof.py checks their values."""

import shutil

import pytest
from dumps import UNOPTIMISED, build_once, compile_dump, output, rows
from tools import NUMBA_PYTHON, igcdbg, run

# The tests name lines of this text, which has what a reader of Python can trip over.
PROGRAM = '''\
import dpnp
import numba_dpex as dpex

TEXT = """
def shifted(decoy):
    return decoy  # not code (
"""


@dpex.device_func
def plain(left, right):
    return left * right + left


@dpex.device_func(
    inline="always",
    debug=True,
)
def blend(left, right):
    mixed = left * right
    mixed = mixed + left
    return mixed


@dpex.kernel(debug=True)
def nested(item, a, out):
    i = item.get_id(0)
    bias = a[0]

    def shifted(
        v,  # def decoy():
    ):
        moved = v * \\
            bias
        return moved + v

    first = shifted(a[i])
    first += blend(shifted(first), bias)
    out[i] = plain(first, bias)


dpex.call_kernel(nested, dpex.Range(4), dpnp.ones(4, dtype="f4"), dpnp.empty(4, dtype="f4"))
'''
CALLS = [("blend", 38), ("plain", 39), ("shifted", 37), ("shifted", 38)]


@pytest.fixture(scope="module")
def dump():
    """The dump of PROGRAM, whose source is no longer where the dump says."""

    def build(folder):
        source = folder / "program.py"
        source.write_text(PROGRAM)
        # The package would give lines to the function that has no debug=True.
        command = "run", "--dump-dir", folder / "dump", "--", NUMBA_PYTHON, source
        result = igcdbg(*command, env={"IGCDBG_PYTHON": 0})
        source.unlink()
        assert result.returncode == 0, result.stderr
        # Every command would note that the driver repaired this program's SPIR-V.
        for note in folder.rglob("igcdbg.changes"):
            note.unlink()

    return build_once((PROGRAM, "without notes or lines"), build) / "dump"


def ask(command, dump, folder, text=PROGRAM):
    if text:
        (folder / "program.py").write_bytes(text.encode())
    return rows(command, dump, "--kernel", "nested", "--source", folder)


def problems(dump, folder, text):
    return "\n".join(finding["problem"] for finding in ask("doctor", dump, folder, text))


def test_each_call_has_a_scope(dump, tmp_path):
    _, *scopes = ask("scopes", dump, tmp_path)
    assert sorted((scope["function"], scope["call_line"]) for scope in scopes) == CALLS
    for scope in scopes:
        assert (scope["parent"], bool(scope["ranges"])) == ("nested", True)
        assert scope["evidence"] == ("inferred" if scope["function"] == "plain" else "source")


def test_variables_have_the_names_of_the_source(dump, tmp_path):
    variables = ask("vars", dump, tmp_path)
    names = {"nested": "item a out i bias first", "shifted": "v moved bias"}
    names["blend"] = "left right mixed"
    assert {(row["function"], row["name"]) for row in variables} == {
        (function, name) for function, own in names.items() for name in own.split()
    }
    assert all(row["locations"] or row["reason"] for row in variables)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("    ", "\t"),
        lambda text: text.rstrip(),
    ],
    ids=["CRLF", "BOM", "tabs", "no last line break"],
)
def test_source_as_editors_save_it(dump, tmp_path, change):
    for command in ("scopes", "vars"):
        assert ask(command, dump, tmp_path, change(PROGRAM)) == ask(command, dump, tmp_path)


@pytest.mark.parametrize(
    "text",
    ["\n" + PROGRAM, PROGRAM.replace("v * ", "v + "), PROGRAM[:200], "\0(" * 9999],
    ids=["shifted", "edited", "cut", "junk"],
)
def test_a_changed_source_is_noticed_and_not_used(dump, tmp_path, text):
    assert "no longer matches" not in problems(dump, tmp_path, PROGRAM)
    assert "no longer matches" in problems(dump, tmp_path, text)
    assert "source" not in {scope["evidence"] for scope in ask("scopes", dump, tmp_path, text)}


def test_without_the_source_closures_are_inferred(dump, tmp_path):
    assert "was not found" in problems(dump, tmp_path, None)
    scopes = [row for row in ask("scopes", dump, tmp_path, None) if row["function"] == "shifted"]
    assert [scope["evidence"] for scope in scopes] == ["inferred", "inferred"]


def test_ir_of_another_kernel_is_refused(tmp_path):
    dump = shutil.copytree(compile_dump() / "dump", tmp_path / "dump")
    (ir,) = dump.glob("*_codegen.ll")
    ir.write_text(ir.read_text().replace("  ret void", "  %extra = add i32 1, 2\n  ret void"))
    assert "disagree" in output("doctor", dump, "--kernel", "top")


def assert_repairs(listing, elf):
    assert igcdbg("repair", listing, "-o", elf).returncode == 0
    assert run("llvm-dwarfdump", "--verify", elf).stdout.endswith("No errors.\n")
    decoded = run("llvm-dwarfdump", "--all", elf)
    assert (decoded.returncode, decoded.stderr) == (0, "")
    assert "decoding error" not in decoded.stdout
    return decoded.stdout


def test_repair_writes_standard_dwarf(dump, tmp_path):
    folders = [compile_dump(options=options) / "dump" for options in ("-g", UNOPTIMISED)]
    texts = [
        assert_repairs(listing, tmp_path / "repaired.elf")
        for folder in [dump, *folders]
        for listing in folder.rglob("*entry*.asm")
    ]
    assert any('("shifted")' in text and "DW_TAG_inlined_subroutine" in text for text in texts)


def test_repair_of_the_reference_dumps(shared, tmp_path):
    listings = list(shared.glob("dumps/**/*.asm"))
    assert listings
    for listing in listings:
        assert_repairs(listing, tmp_path / "repaired.elf")


def test_the_dump_of_2021(shared):
    dump = shared / "dumps/dppy-2021"
    places = {row["name"]: row["locations"] for row in rows("vars", dump)}
    assert [(at["begin"], at["place"]) for at in places["i"]] == [(0x6C0, "r41.0")]
    for name, data in {"a": "r5.2", "b": "r6.1", "c": "r7.0"}.items():
        assert any(data in at["place"] for at in places[name])
    (finding,) = (row for row in rows("doctor", dump) if row["function"] == "kernel_sum")
    assert "line 18" in finding["problem"]
    assert "no trace" in finding["problem"]
    assert "debug=True" in finding["cure"]


def test_a_callee_that_claims_all_the_code(shared):
    scopes = rows("scopes", shared / "dumps/numba/devfunc/O2-dg2-opt")
    assert [(row["function"], row["call_line"]) for row in scopes[-1:]] == [("add_pair", 15)]
    assert len({str(row["ranges"]) for row in scopes}) == 3
