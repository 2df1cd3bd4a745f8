"""`export`: its rows, their keys, and that they come one by one."""

import json
import os
import subprocess

from dumps import NESTED, UNOPTIMISED, compile_dump, copy_dump, only, output, rows
from tools import IGCDBG, igcdbg


def export(*arguments):
    return [json.loads(line) for line in output("export", *arguments).splitlines()]


def check_against_disasm(row):
    shown = rows("disasm", "--kernel", row["symbol"], row["dump"])
    assert len(shown) == len(row["instructions"]) > 0
    for exported, instruction in zip(row["instructions"], shown, strict=True):
        assert exported.items() <= instruction.items()
        if exported["line"] and exported["file"] == row["file"] and row["source"]:
            assert row["source"].splitlines()[exported["line"] - 1].strip() == exported["source"]


def test_rows_agree_with_disasm():
    folder = compile_dump()
    top, caller, *from_binary = export(folder / "dump", only(folder / "out", "*.bin"))
    for row in (top, caller, *from_binary):
        check_against_disasm(row)
    assert (top["name"], top["device"], top["language"]) == ("top", "dg2", "opencl")
    assert (top["source"], top["options"].split()[0]) == (NESTED, "-g")
    sine = next(row for row in top["instructions"] if "math.sin" in row["text"])
    assert (sine["function"], sine["line"], len(sine["inlined_in"])) == ("inner", 3, 2)
    assert [row["key"] for row in from_binary] == [top["key"], caller["key"]]


def test_builds_of_one_source_share_a_key():
    builds = [compile_dump(), compile_dump("skl"), compile_dump(options="")]
    builds += [compile_dump("pvc", UNOPTIMISED), compile_dump(source="\ufeff" + NESTED)]
    other = compile_dump("pvc", source=NESTED.replace("native_cos", "native_log2"))
    *same, edited = export("--kernel", "top", *builds, other)
    assert [row["device"] for row in same] == ["dg2", "skl", "dg2", "pvc", "dg2"]
    assert [row["unoptimized"] for row in same] == [False, False, False, True, False]
    assert len({row["key"] for row in same}) == 1
    assert edited["key"] != same[0]["key"]


def test_reference_dumps(shared):
    keys = {}
    for row in export(shared / "dumps/numba"):
        check_against_disasm(row)
        assert row["language"] == "python"
        keys.setdefault(row["source"], set()).add(row["key"])
    assert all(len(group) == 1 for group in keys.values())
    assert len(set.union(*keys.values())) == len(keys) > 5


def test_rows_come_before_the_next_path_is_read(tmp_path):
    # A row is larger than this pipe, so the command waits for its reader.
    first, later = compile_dump("pvc", UNOPTIMISED) / "dump", tmp_path / "later"
    command = [IGCDBG, "export", first, later]
    with subprocess.Popen(command, stdout=subprocess.PIPE, pipesize=4096) as process:
        start = os.read(process.stdout.fileno(), 1)
        copy_dump(compile_dump(), later)
        lines = (start + process.stdout.read()).splitlines()
    assert process.returncode == 0
    assert [json.loads(line)["device"] for line in lines] == ["pvc", "pvc", "dg2", "dg2"]


def test_bad_path_does_not_stop_the_others(tmp_path):
    result = igcdbg("export", tmp_path / "absent", compile_dump())
    assert result.returncode == 2
    assert "absent: No such file" in result.stderr
    assert [json.loads(line)["name"] for line in result.stdout.splitlines()] == ["top", "caller"]
