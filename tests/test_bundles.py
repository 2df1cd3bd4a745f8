"""`list` and `diff` on clang's offload bundles."""

import json
import struct

import pytest
from bundles import TARGETS, code_objects, compile_hip, noted_kernels
from dumps import compile_dump, differences, output, rows
from tools import igcdbg

MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
NOTED = {
    "simd": "wavefront_size",
    "scalar_registers": "sgpr_count",
    "vector_registers": "vgpr_count",
    "scalar_spills": "sgpr_spill_count",
    "vector_spills": "vgpr_spill_count",
    "private_bytes": "private_segment_fixed_size",
    "local_bytes": "group_segment_fixed_size",
}


def pack(entries):
    offset = len(MAGIC) + 8 + sum(24 + len(name) for name in entries)
    table = MAGIC + struct.pack("<Q", len(entries))
    for name, contents in entries.items():
        table += struct.pack("<QQQ", offset, len(contents), len(name)) + name.encode()
        offset += len(contents)
    return table + b"".join(entries.values())


def real_changes(a, b):
    changed = [row for row in differences(a, b) if row["status"] != "same"]
    return [row for row in changed if row["differs_in"] != ["offsets"]]


@pytest.mark.parametrize("name", ["bundle", "k.o", "library.so"])
def test_list_agrees_with_llvm(name, tmp_path):
    folder = compile_hip(REGISTERS=24)
    bundle, expected = (folder / "bundle").read_bytes(), {}
    for start in code_objects(bundle):
        (tmp_path / "object").write_bytes(bundle[start:])
        target, kernels = noted_kernels(tmp_path / "object")
        assert {row["device"] for row in rows("list", tmp_path / "object")} == {target}
        for symbol, fields in kernels.items():
            expected[target, symbol] = {key: int(fields[noted]) for key, noted in NOTED.items()}
    listed = rows("list", folder / name)
    assert len(listed) == 3 * len(TARGETS)
    assert {(r["device"], r["symbol"]): {key: r[key] for key in NOTED} for r in listed} == expected
    assert expected["gfx906", "_Z5heavyPVf"]["vector_spills"] > 0
    assert {row["name"] for row in listed} == {"heavy", "scale"}
    assert "void scale<int>(int*, int)" in output("list", "--kernel", "scale", folder / name)


@pytest.mark.parametrize("name", ["bundle", "library.so"])
def test_spills_of_one_kernel_take_under_20_lines(name):
    a, b = compile_hip() / name, compile_hip(REGISTERS=24) / name
    result = igcdbg("diff", a, b)
    assert (result.returncode, result.stderr) == (1, "")
    assert len(result.stdout.splitlines()) < 20
    assert result.stdout.startswith("Kernel heavy(")
    assert "scale" not in result.stdout
    assert "2 of 6 kernels differ" in result.stdout
    spills = {row["device"]: row["vector_spills"] for row in rows("list", "-k", "heavy", b)}
    for row in real_changes(a, b):
        count = spills.pop(row["device"])
        assert (row["name"], row["figures"]["vector_spills"]) == ("heavy", {"a": 0, "b": count})
        assert f"VGPR spills 0 -> {count}," in result.stdout
    assert not spills


def test_a_bundle_is_the_same_in_any_wrapping():
    folder = compile_hip()
    assert output("diff", folder / "bundle", folder / "bundle") == "No difference in 6 kernels.\n"
    assert "differ only outside" in output("diff", folder / "bundle", folder / "library.so")


@pytest.mark.parametrize(
    ("macro", "expected"), [("BIAS", ("kernel", "scale")), ("ENTRY", ("data", "table"))]
)
def test_change_that_moves_no_figure(macro, expected):
    changes = real_changes(compile_hip() / "bundle", compile_hip(**{macro: 101}) / "bundle")
    assert {(row["kind"], row["name"]) for row in changes} == {expected}
    assert all(row["differs_in"] == ["code"] and not row["figures"] for row in changes)


def test_target_that_one_build_lacks_takes_one_line():
    a, b = compile_hip() / "bundle", compile_hip(targets=["gfx906"]) / "bundle"
    lines = igcdbg("diff", a, b).stdout.splitlines()
    assert lines == [f"Target gfx1030, with 3 kernels: only in {a}", "", "3 of 6 kernels differ."]


def test_every_bundle_of_a_section_is_read(tmp_path):
    first, second = ((compile_hip(targets=[name]) / "bundle").read_bytes() for name in TARGETS)
    (tmp_path / "both").write_bytes(first + bytes(100) + second)
    assert [row["device"] for row in rows("list", "-k", "heavy", tmp_path / "both")] == TARGETS


def test_entry_that_is_not_read_is_named_and_compared_by_its_bytes(tmp_path):
    for name in "ab":
        entries = {"hip-amdgcn-amd-amdhsa-gfx90a": b"BC\xc0\xde" + name.encode(), "sycl-x": b"???"}
        (tmp_path / name).write_bytes(pack(entries))
    unread = [row["unread"] for row in rows("list", tmp_path / "a")]
    assert unread == ["LLVM bitcode", "an unknown format"]
    (change,) = real_changes(tmp_path / "a", tmp_path / "b")
    assert (change["kind"], change["device"]) == ("unread", "gfx90a")


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"CCOB" + struct.pack("<HHI", 2, 1, 40) + bytes(28), "a compressed offload bundle (zstd)"),
        (b"\x10\xff\x10\xad" + bytes(60), "clang's new driver"),
        (pack({}) + b"other", "unknown format"),
        (MAGIC + struct.pack("<Q", 1 << 62), "table is cut"),
    ],
    ids=["compressed", "new driver", "unknown", "huge count"],
)
def test_bundle_that_cannot_be_read_is_named_as_such(contents, cause, tmp_path):
    (path := tmp_path / "bad").write_bytes(contents)
    for arguments in (["list", path], ["diff", path, path]):
        result = igcdbg(*arguments, timeout=10)
        assert (result.returncode, result.stdout) == (2, "")
        assert result.stderr.startswith(f"igcdbg: {path}: offset ")
        assert cause in result.stderr


@pytest.mark.parametrize("name", ["bundle", "library.so"])
def test_cut_file_keeps_its_whole_targets(name, tmp_path):
    contents = (compile_hip() / name).read_bytes()
    (tmp_path / name).write_bytes(contents[: code_objects(contents)[-1] + 100])
    result = igcdbg("list", "--json", tmp_path / name)
    assert result.returncode == 2
    (message,) = result.stderr.splitlines()
    assert "offset 0x" in message
    assert "cut" in message
    assert len(json.loads(result.stdout)) == 3


def test_corrupt_note_is_trouble_and_not_a_finding(tmp_path):
    good = compile_hip() / "bundle"
    (tmp_path / "bad").write_bytes(good.read_bytes().replace(b"kernels\x93", b"kernels\xdd", 1))
    result = igcdbg("diff", good, tmp_path / "bad")
    assert result.returncode == 2
    assert "the MessagePack note" in result.stderr


def test_bundles_have_no_variables_and_are_not_compared_with_dumps(tmp_path):
    bundle = compile_hip() / "bundle"
    (tmp_path / "a.hipfb").write_bytes(bundle.read_bytes())
    for arguments, cause in [
        (["view", tmp_path, "-o", tmp_path / "a.html"], "only 'list', 'disasm', 'diff' and"),
        (["vars", bundle], "only 'list', 'disasm', 'diff' and 'export'"),
        (["diff", bundle, compile_dump()], "cannot be compared"),
    ]:
        result = igcdbg(*arguments)
        assert result.returncode == 2
        assert cause in result.stderr
