"""`diff` on IGC's dumps and binaries."""

import json
import shutil

import pytest
from dumps import (
    NESTED,
    SPILLING,
    UNOPTIMISED,
    compile_dump,
    copy_dump,
    differences,
    listed_instructions,
    only,
    output,
    rows,
)
from tools import igcdbg

# The line, and a text in it with its replacement. The second changes only which value is read.
EDITS = [(3, "native_cos", "native_log2"), (9, "* y", "* x"), (21, "3 *", "77 *")]


def changed(*arguments):
    """The one kernel that differs."""
    (kernel,) = (row for row in differences(*arguments) if row["status"] != "same")
    return kernel


def edited(line, old, new):
    lines = NESTED.splitlines(keepends=True)
    assert old in lines[line - 1]
    lines[line - 1] = lines[line - 1].replace(old, new)
    return "".join(lines)


def test_build_against_itself(tmp_path):
    folder = compile_dump()
    renamed = copy_dump(folder, tmp_path / "odd name")
    for file in renamed.glob("OCL_asm*"):
        file.rename(file.with_name("OCL_asm0123456789abcdef" + file.name[23:]))
    listings = copy_dump(folder, tmp_path / "windows", [".asm"])
    for file in listings.iterdir():
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    for other in (folder / "dump", renamed, listings, only(folder / "out", "*.bin")):
        assert output("diff", folder / "dump", other) == "No difference in 2 kernels.\n"
    assert [row["status"] for row in differences(folder, renamed)] == ["same", "same"]


def test_kernels_are_matched_by_name_and_not_by_position():
    top, caller = NESTED.split("__attribute__")
    assert "No difference" in output(
        "diff", compile_dump(), compile_dump(source=f"__attribute__{caller}{top}")
    )
    renamed = compile_dump(source=NESTED.replace("caller", "other"))
    statuses = {row["name"]: row["status"] for row in differences(compile_dump(), renamed)}
    assert statuses == {"top": "same", "caller": "removed", "other": "added"}


def test_two_levels():
    a, b = compile_dump("pvc") / "dump", compile_dump("pvc", UNOPTIMISED) / "dump"
    top = changed("-k", "top", a, b)
    counts = [len(listed_instructions(only(dump, "*_entry_0001.asm"))) for dump in (a, b)]
    assert top["figures"]["instructions"] == {"a": counts[0], "b": counts[1]}
    assert top["figures"]["simd"] == {"a": 32, "b": 16}
    assert top["figures"]["private_bytes"]["a"] == 0
    assert top["options"] == {"lost": [], "gained": ["-cl-opt-disable"]}
    assert {3, 8, 9, 15, 16} <= {line["line"] for line in top["lines"]}
    assert not any(line["edited"] for line in top["lines"])
    text = igcdbg("diff", a, b).stdout
    assert (
        f"Kernel top\n  pvc: SIMD width 32 -> 16, instructions {counts[0]} -> {counts[1]}" in text
    )
    assert len(text.splitlines()) < 50


def test_two_devices():
    a, b = compile_dump("dg2") / "dump", compile_dump("skl") / "dump"
    pairs = [(row["name"], row["a"]["device"], row["b"]["device"]) for row in differences(a, b)]
    assert pairs == [("top", "dg2", "skl"), ("caller", "dg2", "skl")]
    assert "  dg2 -> skl: " in igcdbg("diff", a, b).stdout


def test_trees_pair_each_device_with_itself(tmp_path):
    for tree, devices in [("a", ["dg2", "skl"]), ("b", ["skl", "dg2"])]:
        for number, device in enumerate(devices):
            copy_dump(compile_dump(device), tmp_path / tree / str(number))
    assert output("diff", tmp_path / "a", tmp_path / "b") == "No difference in 4 kernels.\n"


def test_two_compilers(igc2):
    a, b = compile_dump() / "dump", compile_dump(ocloc=igc2) / "dump"
    top = changed("-k", "top", a, b)
    for side, dump in [("a", a), ("b", b)]:
        assert top[side]["instructions"] == len(listed_instructions(only(dump, "*_0001.asm")))
    assert top["options"] == {"lost": [], "gained": []}
    # Both make the same sine, addition and cosine of line 3.
    assert top["lines"]
    assert 3 not in {line["line"] for line in top["lines"]}


def test_reference_dumps_of_two_compilers(shared):
    dumps = shared / "dumps"
    top = changed("-k", "top", dumps / "igc-1.0.17537", dumps / "igc-2.40/multi-dg2-O2")
    assert (top["a"]["device"], top["b"]["device"], top["status"]) == ("dg2", "dg2", "changed")
    assert not any(line["edited"] for line in top["lines"])
    python = changed(dumps / "numba/loop/O0-dg2-noopt", dumps / "numba/loop/O2-dg2-noopt")
    assert python["name"] == "loop"
    assert {line["file"] for line in python["lines"]} - {None} == {"loop.py"}


def test_python_source_that_only_one_build_has(shared, tmp_path):
    dump = shared / "dumps/numba/closure/O2-dg2-noopt"
    (kernel,) = differences(dump, shutil.copytree(dump, tmp_path / "dump"))
    assert (kernel["status"], kernel["scopes"]["lost"]) == ("same", [])
    assert "were not compared" in kernel["note"]


@pytest.mark.parametrize("options", ["-g", UNOPTIMISED])
@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: f"line {edit[0]}")
def test_edited_line_is_the_one_named(edit, options):
    a, b = compile_dump("pvc", options), compile_dump("pvc", options, edited(*edit))
    (line,) = changed(a / "dump", b / "dump")["lines"]
    assert (line["line"], line["edited"], line["differs_in"][0]) == (edit[0], True, "code")
    assert edit[1] in line["a"]["source"]
    assert edit[2] in line["b"]["source"]
    assert f"  k.cl:{edit[0]} edited  -" in igcdbg("diff", a, b).stdout


def test_edit_is_found_from_the_code_alone(tmp_path):
    for name, source in [("a", NESTED), ("b", edited(*EDITS[1]))]:
        folder = compile_dump("pvc", UNOPTIMISED, source)
        binary = only(folder / "out", "*.bin").read_bytes()
        (tmp_path / name).write_bytes(binary.replace(folder.name.encode(), b"x" * len(folder.name)))
    (line,) = changed(tmp_path / "a", tmp_path / "b")["lines"]
    assert (line["line"], line["edited"], line["b"]["source"]) == (9, False, None)


def test_file_edited_in_place_and_lines_that_only_shifted(tmp_path):
    source = "// A new first line.\n" + edited(*EDITS[0])
    folders = [compile_dump(), compile_dump(source=source)]
    (tmp_path / "k.cl").write_text(source)
    for name, folder in zip("ab", folders, strict=True):
        for file in copy_dump(folder, tmp_path / name).iterdir():
            file.write_bytes(file.read_bytes().replace(folder.name.encode(), b"x" * 12))
    (line,) = changed(tmp_path / "a", tmp_path / "b")["lines"]
    assert (line["a"]["line"], line["b"]["line"], line["edited"]) == (3, 4, True)


def test_two_edits_that_are_thousands_of_lines_apart():
    notes = "".join(f"    // Note {number}.\n" for number in range(5000))
    a, b = (
        compile_dump(source=f"kernel void k(global int *p)\n{{\n{first}{notes}{last}}}\n")
        for first, last in [("", "p[9] *= 3;\n"), ("p[0] = 1;\np[5] = 2;\n", "p[9] *= 77;\n")]
    )
    lines = changed(a / "dump", b / "dump")["lines"]
    pairs = [
        [line[side] and line[side]["line"] for side in "ab"] for line in lines if line["edited"]
    ]
    assert sorted(pairs, key=lambda pair: pair[1]) == [[None, 3], [None, 4], [5003, 5005]]


def test_verbose_shows_the_instructions():
    a, b = compile_dump("pvc"), compile_dump("pvc", source=edited(*EDITS[0]))
    assert "math." not in igcdbg("diff", a, b).stdout
    text = igcdbg("diff", "--verbose", a, b).stdout.splitlines()
    marked = {(line.split()[0], line.split()[2]) for line in text if line[:5] in ("    -", "    +")}
    assert marked == {("-", "math.cos"), ("+", "math.log")}
    (line,) = changed("--verbose", a, b)["lines"]
    added = [row["b"] for row in line["instructions"] if not row["a"]]
    code = {row["offset"]: row["text"] for row in rows("disasm", "-k", "top", b / "dump")}
    assert added
    assert all(code[row["offset"]] == row["text"] for row in added)


LISTING = [
    "add (8|M0) r10.0<1>:d r1.0<8;8,1>:d 1:w",
    "mul (8|M0) r11.0<1>:d r2.0<8;8,1>:d 3:w",
    "shl (8|M0) r12.0<1>:d r10.0<8;8,1>:d r11.0<8;8,1>:d",
    "(W) jmpi L1",
    "L1:",
    "mov (8|M0) r13.0<1>:f r12.0<8;8,1>:d",
]


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ([line.replace("r10", "r40") for line in LISTING], ["registers"]),
        ([LISTING[1], LISTING[0], *LISTING[2:]], ["order"]),
        ([line.replace("L1", "L2") for line in LISTING], ["offsets"]),
        ([*LISTING[:-1], LISTING[-1] + " {@1}"], ["waits"]),
        ([line.replace("3:w", "4:w") for line in LISTING], ["code"]),
        ([*LISTING[:-1], LISTING[-1].replace("r12", "r11")], ["code"]),
    ],
    ids=["renamed", "reordered", "moved", "waits", "another constant", "another value"],
)
def test_choices_of_the_compiler_are_told_from_real_changes(other, expected, tmp_path):
    for name, code in [("a", LISTING), ("b", other)]:
        (tmp_path / name).mkdir()
        lines = [line if line.endswith(":") else f"        {line} // $1" for line in code]
        text = "\n".join(["//.kernel k", "//.platform TGLLP", *lines, ""])
        (tmp_path / name / "OCL_asm0123456789abcdef_simd8_entry_0001.asm").write_text(text)
    assert changed(tmp_path / "a", tmp_path / "b")["differs_in"] == expected


@pytest.mark.parametrize("part", ["dump", "out"])
def test_debug_information_that_was_lost(part):
    top = changed("-k", "top", compile_dump() / part, compile_dump(options="") / part)
    assert top["scopes"] == {"lost": ["inner", "middle"], "gained": []}
    assert {"z", "middle:y"} <= set(top["variables"]["lost"])
    assert top["options"]["lost"] == ["-g"] or part == "out"


def test_spills_and_constants():
    a = compile_dump("skl", source=SPILLING) / "dump"
    table = changed(a, compile_dump("skl", source=SPILLING.replace("3, 4", "3, 5")) / "dump")
    assert table["data_differs"]
    lighter = compile_dump("skl", source=SPILLING.replace("float16", "float")) / "dump"
    (heavy,) = rows("list", a)
    assert changed(a, lighter)["figures"]["spill_bytes"] == {"a": heavy["spill_bytes"], "b": 0}


def test_many_kernels_fit_two_screens(tmp_path):
    for name, options in [("a", "-g"), ("b", UNOPTIMISED)]:
        for number in range(15):
            copy_dump(compile_dump("pvc", options), tmp_path / name / str(number), [".asm"])
    text = igcdbg("diff", tmp_path / "a", tmp_path / "b").stdout.splitlines()
    assert len(text) < 80
    assert text[-1] == "30 of 30 kernels differ. --kernel NAME or --verbose shows more."
    assert igcdbg("diff", "-v", tmp_path / "a", tmp_path / "b").stdout.count("Kernel ") == 30


def test_bad_input(tmp_path):
    dump = compile_dump() / "dump"
    cut = only(shutil.copytree(dump, tmp_path / "cut"), "*_entry_0001.dbg")
    cut.write_bytes(cut.read_bytes()[:50])
    result = igcdbg("diff", "--json", dump, cut.parent)
    assert result.returncode == 2
    (message,) = result.stderr.splitlines()
    assert message.startswith(f"igcdbg: {cut}: offset ")
    assert [row["status"] for row in json.loads(result.stdout)] == ["same", "same"]
    for arguments, cause in [
        ([dump], "give two builds"),
        ([dump, tmp_path / "absent"], "absent: No such file"),
        (["-k", "absent", dump, dump], "has a kernel 'absent'"),
    ]:
        result = igcdbg("diff", *arguments)
        assert (result.returncode, result.stdout) == (2, "")
        assert cause in result.stderr
