"""Dumps as people pass them on: partial, renamed, saved on Windows, cut or corrupt."""

import json
import os
import re
import shutil
import struct
import subprocess

import pytest
from dumps import COMMANDS, NESTED, compile_dump, copy_dump, only, output, rows
from tools import igcdbg

TEXTS = (".asm", ".visaasm", ".ll", ".txt", ".zeinfo", ".cl")


@pytest.fixture
def folder():
    return compile_dump()


@pytest.fixture
def dump(folder, tmp_path):
    return copy_dump(folder, tmp_path / "dump")


def names(*arguments):
    return [row["name"] for row in rows("list", *arguments)]


@pytest.mark.parametrize(
    "suffix", [".asm", ".elf", ".dbg", ".visaasm", ".progbin", "_codegen.ll", ".spv"]
)
def test_one_kind_of_file_is_enough_for_names(folder, tmp_path, suffix):
    copy_dump(folder, tmp_path, [suffix])
    assert sorted(names(tmp_path)) == ["caller", "top"]
    for command in ("scopes", "vars", "disasm", "doctor"):
        assert "Kernel top" in output(command, "--kernel", "top", tmp_path)


def test_one_file_stands_for_its_kernel_or_its_module(dump):
    for suffix in (".asm", ".dbg", ".cos", ".visa.ll"):
        assert rows("vars", only(dump, f"*_0002{suffix}")) == rows("vars", "-k", "caller", dump)
    assert names(only(dump, "*_optimized.ll")) == ["top", "caller"]


def test_listing_alone_gives_lines_and_source_text(folder, tmp_path):
    listing = only(copy_dump(folder, tmp_path, ["_0001.asm"]), "*.asm")
    listing.write_text(listing.read_text().replace(str(folder), "/gone"))
    sine = next(row for row in rows("disasm", listing) if "math.sin" in row["text"])
    assert (sine["file"], sine["line"]) == ("/gone/k.cl", 3)
    assert sine["source"] == NESTED.splitlines()[2].strip()
    assert "source-missing" in {row["kind"] for row in rows("doctor", listing)}

    (tmp_path / "k.cl").write_text("// a new first line\n" + NESTED)
    assert "source-changed" in {row["kind"] for row in rows("doctor", listing)}
    assert sine in rows("disasm", listing)
    (tmp_path / "old").mkdir()
    (tmp_path / "old/k.cl").write_text(NESTED)
    kinds = {row["kind"] for row in rows("doctor", "--source", tmp_path / "old", listing)}
    assert not kinds & {"source-missing", "source-changed"}


def test_code_that_is_in_no_file_gets_no_advice_to_find_one():
    source = '#line 1 "<string>"\nkernel void __dpex_parfor_kernel_0(global int *a) { *a = 1; }'
    findings = rows("doctor", compile_dump(source=source) / "dump")
    (cure,) = [row["cure"] for row in findings if row["kind"] == "source-missing"]
    assert "prange" in cure and "--source" not in cure


def test_future_device_keeps_names_lines_and_scopes(folder, dump):
    for file in [only(dump, "*.progbin"), only(dump, "*_cmd.txt")]:
        file.unlink()
    for listing in dump.glob("*.asm"):
        listing.write_text(listing.read_text().replace("//.platform DG2", "//.platform XE9"))
    assert {row["device"] for row in rows("list", dump)} == {"xe9"}
    assert rows("scopes", dump) == rows("scopes", folder / "dump")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.rstrip(),
    ],
    ids=["crlf", "bom", "no-last-line-feed"],
)
def test_text_as_windows_saves_it(folder, dump, change):
    for file in dump.iterdir():
        if file.name.endswith(TEXTS):
            file.write_bytes(change(file.read_bytes()))
    for command in COMMANDS:
        assert rows(command, dump) == rows(command, folder / "dump"), command


@pytest.mark.parametrize("name", ["my kernel (1)", "-ядро\n\x1b[2J%s", "caf\udce9"])
def test_odd_file_names(folder, dump, tmp_path, name):
    odd = tmp_path / name
    odd.mkdir()
    for suffix in (".asm", ".dbg", ".elf"):
        shutil.copyfile(only(dump, f"*_0001{suffix}"), odd / (name + suffix.upper()))
    shutil.copyfile(only(dump, "*_0002.elf"), odd / "no suffix")
    (odd / "other.asm").write_text("mov eax, 1\n")
    (odd / "other.bin").write_bytes(bytes(100))
    assert names(odd) == ["top"]
    assert names(odd / "no suffix") == ["caller"]
    assert rows("dbg", odd / (name + ".DBG")) == rows("dbg", "-k", "top", folder / "dump")
    assert "\x1b" not in output("scopes", tmp_path) + output("list", tmp_path)


def test_text_from_a_dump_stays_text(dump):
    listing = only(dump, "*_0001.asm")
    listing.write_bytes(
        listing.read_bytes().replace(b"kernel top", b'kernel t\x1b[2J"\xff\xc2\x9b')
    )
    assert 't\\x1b[2J"\\xff\\xc2\\x9b' in output("list", listing)
    assert names(listing) == ['t\x1b[2J"\ufffd\x9b']


def test_listing_with_colour_codes_is_refused(dump):
    listing = only(dump, "*_0001.asm")
    listing.write_text(listing.read_text().replace("Compacted}", "Compacted}\x1b[0m", 1))
    result = igcdbg("disasm", dump)
    assert result.returncode == 2
    assert "a terminal's control code, in an instruction" in result.stderr


@pytest.mark.parametrize("kept", [0, 0.3, 0.7])
@pytest.mark.parametrize(
    "pattern",
    [
        "*_0001.asm",
        "*_0001.dbg",
        "*_0001.elf",
        "*.progbin",
        "*_0001.visaasm",
        "*_0001.visa.ll",
        "*_codegen.ll",
        "*_beforeUnification.ll",
        "*.spv",
    ],
)
def test_cut_file_gets_one_message_and_the_rest_is_shown(dump, pattern, kept):
    file = only(dump, pattern)
    os.truncate(file, int(file.stat().st_size * kept))
    readers = [("doctor", None)]
    if "before" not in pattern:
        readers.append(("scopes", "kernel"))
    if file.suffix in (".asm", ".dbg", ".elf", ".progbin"):
        readers.append(("list", "name"))
    for command, key in readers:
        result = igcdbg(command, "--json", dump)
        assert result.returncode == 2
        assert re.fullmatch(
            f"igcdbg: {re.escape(str(file))}: .*offset (0x)?\\w+.*\n", result.stderr
        )
        shown = json.loads(result.stdout)
        assert not key or {row[key] for row in shown} == {"top", "caller"}


def test_huge_counts_are_refused(tmp_path):
    huge = 0xFFFFFFFF
    (tmp_path / "k.dbg").write_bytes(
        struct.pack("<IHH1sII", 0xDEADD010, 1, 1, b"k", 0, huge) + bytes(64)
    )
    (tmp_path / "k.bin").write_bytes(b"CTNI" + struct.pack("<6I", 1081, 12, 8, huge, 0, 0))
    assert "offset 0xd: a list is longer" in igcdbg("dbg", tmp_path / "k.dbg").stderr
    assert "offset 0x1c: the file ends" in igcdbg("list", tmp_path / "k.bin").stderr


def test_type_that_holds_itself_is_refused(dump):
    elf = only(dump, "*_0001.elf")
    dwarf = subprocess.run(["llvm-dwarfdump", "-v", elf], capture_output=True, text=True).stdout
    pointer = int(re.search(r"0x(\w+): +DW_TAG_pointer_type", dwarf)[1], 16)
    contents = bytearray(elf.read_bytes())
    sections = subprocess.run(["readelf", "-SW", elf], capture_output=True, text=True).stdout
    info, abbreviations = (
        int(re.search(rf" \.debug_{name} +\w+ +\w+ (\w+)", sections)[1], 16)
        for name in ("info", "abbrev")
    )
    # The pointer becomes a `const` of itself.
    struct.pack_into("<I", contents, info + pointer + 1, pointer)
    tag = contents.index(bytes([contents[info + pointer], 0x0F, 0]), abbreviations) + 1
    contents[tag] = 0x26
    elf.write_bytes(contents)
    result = igcdbg("vars", dump, timeout=20)
    assert result.returncode == 2
    assert re.fullmatch(f"igcdbg: {re.escape(str(elf))}: .debug_info, offset .*\n", result.stderr)
    assert "Kernel caller" in result.stdout


def test_loops_and_pipes_in_the_tree(dump):
    (dump / "self").symlink_to("self")
    (dump / "up").symlink_to("..")
    os.mkfifo(dump / "pipe.asm")
    assert names(dump.parent) == ["top", "caller"]


def test_no_dumps_says_how_to_make_them(tmp_path):
    result = igcdbg("doctor", tmp_path)
    assert result.returncode == 2
    assert "IGC_ShaderDumpEnable=1" in result.stderr


def test_bad_usage(dump):
    for arguments, message in [
        (["vars", "--kernel", "bottom", dump], "no kernel 'bottom'; it has top, caller"),
        (["where", dump, "0"], "choose one with --kernel"),
        (["where", dump, "6c0"], "'6c0' is not an offset"),
        (["where", dump], "needs a PATH and an OFFSET"),
        (["list", dump / "absent"], "No such file"),
        (["list", __file__], "not a file from IGC or ocloc"),
        (["list", "--frames", dump], "igcdbg list --help"),
    ]:
        result = igcdbg(*arguments)
        assert (result.returncode, result.stdout) == (2, ""), arguments
        assert message in result.stderr


def test_many_kernels_read_the_same_on_one_core_and_on_all(folder, tmp_path):
    for number in range(40):
        copy_dump(folder, tmp_path / str(number))
    os.truncate(only(tmp_path / "25", "*_0001.dbg"), 50)
    core = {min(os.sched_getaffinity(0))}
    alone = igcdbg("vars", tmp_path, preexec_fn=lambda: os.sched_setaffinity(0, core))
    together = igcdbg("vars", tmp_path)
    assert (together.stdout, together.stderr) == (alone.stdout, alone.stderr)
    assert (alone.stdout.count("Kernel "), len(alone.stderr.splitlines())) == (80, 1)
