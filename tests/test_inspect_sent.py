"""Dumps as they arrive from an issue tracker: in an archive, or under the names that it allows."""

import gzip
import io
import json
import os
import re
import shutil
import tarfile
import zipfile

import pytest
from dumps import COMMANDS, NESTED, compile_dump, copy_dump, only, output, rows
from tools import igcdbg


@pytest.fixture
def folder():
    return compile_dump()


@pytest.fixture
def dump(folder, tmp_path):
    return copy_dump(folder, tmp_path / "dump")


def assert_same(path, folder):
    for command in COMMANDS:
        assert rows(command, path) == rows(command, folder / "dump"), command


def left_out(*arguments):
    """The names in the command's complaints, which must all be about files that it left out."""
    result = igcdbg(*arguments)
    assert result.returncode == 0
    found = [re.match(r"igcdbg: (.*): left out: ", line) for line in result.stderr.splitlines()]
    return sorted(os.path.basename(match[1]) for match in found)


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return path


def files_of(dump, prefix=""):
    return {prefix + file.name: file.read_bytes() for file in sorted(dump.iterdir())}


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_archive_reads_as_its_folder(folder, tmp_path, form):
    archive = shutil.make_archive(tmp_path / "sent", form, folder, "dump")
    assert_same(archive, folder)
    assert igcdbg("diff", archive, folder / "dump").returncode == 0
    assert os.listdir(tmp_path) == [os.path.basename(archive)]


def test_path_into_an_archive_names_a_kernel(folder, tmp_path):
    archive = write_zip(tmp_path / "sent.zip.txt", files_of(folder / "dump", "run/"))
    caller = json.loads(output("list", "--json", archive))[1]["dump"]
    assert caller.startswith(f"{archive}/run/OCL_asm")
    assert rows("vars", caller) == rows("vars", "-k", "caller", folder / "dump")
    assert_same(f"{archive}/run/", folder)
    sent = archive.read_bytes()
    assert igcdbg("repair", caller, "-o", archive).returncode == 2
    assert archive.read_bytes() == sent
    assert "the archive has no such file" in igcdbg("list", archive / "absent").stderr


def test_source_in_an_archive_is_found(folder, tmp_path):
    moved = str(folder).encode(), b"/" + b"x" * (len(str(folder)) - 1)
    files = {
        name: contents.replace(*moved)
        for name, contents in files_of(folder / "dump", "a/dump/").items()
        if not name.endswith(".cl")
    }
    for more, is_missing in ({}, True), ({"a/k.cl": NESTED}, False):
        findings = rows("doctor", write_zip(tmp_path / "sent.zip", files | more))
        assert any(row["kind"] == "source-missing" for row in findings) == is_missing


@pytest.mark.parametrize(
    "prefix", ["../../out/", "/tmp/IntelIGC/", "C:\\dumps\\", "./é//", "\x1b/"]
)
def test_odd_paths_stay_in_the_archive(folder, tmp_path, prefix):
    (tmp_path / "a/b").mkdir(parents=True)
    files = files_of(folder / "dump", prefix)
    files |= {"__MACOSX/._" + name: b"\0\5\26\7" for name in os.listdir(folder / "dump")}
    archive = write_zip(tmp_path / "a/b/sent.zip", files)
    assert rows("vars", archive) == rows("vars", folder / "dump")
    assert "\x1b" not in output("vars", archive, env={"TMPDIR": tmp_path})
    assert [file.name for file in tmp_path.rglob("*")] == ["a", "b", "sent.zip"]


def test_links_in_an_archive(folder, dump, tmp_path):
    (tmp_path / "again").mkdir()
    for file in dump.iterdir():
        (tmp_path / "again" / file.name).hardlink_to(file)
    (dump / "outside").symlink_to(folder / "dump")
    with tarfile.open(tmp_path / "sent.tar", "w") as archive:
        archive.add(dump, "dump")
        archive.add(tmp_path / "again", "again")
    assert left_out("list", tmp_path / "sent.tar") == ["outside"]
    listed = json.loads(igcdbg("list", "--json", tmp_path / "sent.tar").stdout)
    assert [row["name"] for row in listed] == ["top", "caller"] * 2


def test_archives_in_archives(folder, tmp_path):
    archive = shutil.make_archive(tmp_path / "0", "gztar", folder, "dump")
    for depth in (1, 2, 3):
        with open(archive, "rb") as inner:
            archive = write_zip(
                tmp_path / f"{depth}.zip", {os.path.basename(archive): inner.read()}
            )
    assert rows("vars", tmp_path / "2.zip") == rows("vars", folder / "dump")
    assert "0.tar.gz: left out" in igcdbg("list", archive).stderr


def test_archive_in_a_folder_is_said_to_be_left_out(dump):
    write_zip(dump / "more.zip", {})
    assert left_out("list", dump) == ["more.zip"]


@pytest.mark.parametrize("form", ["zip", "gztar"])
def test_cut_archive(folder, tmp_path, form):
    archive = shutil.make_archive(tmp_path / "sent", form, folder, "dump")
    os.truncate(archive, os.path.getsize(archive) // 2)
    result = igcdbg("doctor", archive)
    assert result.returncode == 2
    assert result.stderr.startswith(f"igcdbg: {archive}: offset 0x")
    assert "Nothing is missing" not in result.stdout


def test_archive_that_grows_too_much_is_refused_unread(tmp_path):
    header = tarfile.TarInfo("OCL_asm0000000000000000.asm")
    header.size = 1 << 40
    (tmp_path / "huge.tar").write_bytes(header.tobuf(tarfile.GNU_FORMAT) + bytes(1024))
    inner = io.BytesIO()
    write_zip(inner, {"huge.tar": (tmp_path / "huge.tar").read_bytes()})
    for archive in (
        tmp_path / "huge.tar",
        write_zip(tmp_path / "a.zip", {"b.zip": inner.getvalue()}),
    ):
        result = igcdbg("list", archive)
        assert (result.returncode, result.stdout) == (2, "")
        assert re.fullmatch(
            f"igcdbg: {archive}: unpacked, it is over the limit .*\n", result.stderr
        )


def test_archive_with_too_many_files_is_refused(tmp_path):
    (tmp_path / "many.tgz").write_bytes(gzip.compress(tarfile.TarInfo("a").tobuf() * 1000) * 201)
    assert "over the limit of 200000 files" in igcdbg("list", tmp_path / "many.tgz").stderr


RENAMES = {
    "txt-added": lambda name: name + ".txt",
    "log-added": lambda name: name + ".LOG",
    "chrome": lambda name: " (1).".join(name.rsplit(".", 1)),
    "firefox": lambda name: "(12).".join(name.split(".", 1)),
    "explorer": lambda name: " - Copy.".join(name.rsplit(".", 1)),
    "wget": lambda name: name + ".1",
    "txt-downloaded-again": lambda name: name + " (2).txt",
    "txt-instead": lambda name: re.sub(r"\.(asm|ll|spv)$", ".txt", name),
    "txt-after-underscore": lambda name: re.sub(r"\.(asm|dbg|elf|ll)$", r"_\1.txt", name),
    "only-ir": lambda name: re.sub(r"\.ll$", " (1).ll", name),
    "ir-named-freely": lambda name: re.sub(r".*_codegen\.ll", "name (1).ll", name),
    "ir-named-freely-txt": lambda name: re.sub(r".*_0001\.visa\.ll", "kernel.txt", name),
}


@pytest.mark.parametrize("rename", RENAMES.values(), ids=RENAMES)
def test_renamed_files_are_read(folder, dump, rename):
    for file in list(dump.iterdir()):
        file.rename(dump / rename(file.name))
    assert_same(dump, folder)


def test_freely_named_files_with_added_marks(folder, dump, tmp_path):
    (tmp_path / "mine").mkdir()
    for suffix in (".asm", ".dbg", ".elf", ".visaasm", ".visa.ll", "_codegen.ll"):
        file = only(dump, "*_codegen.ll" if "codegen" in suffix else f"*_0001{suffix}")
        name = " (1).".join(f"k{suffix}".rsplit(".", 1))
        file.rename(tmp_path / "mine" / f"{name}.txt")
    assert rows("vars", tmp_path / "mine") == rows("vars", "-k", "top", folder / "dump")


def test_renamed_ir_alone_names_its_kernels(dump, tmp_path):
    (tmp_path / "alone").mkdir()
    file = only(dump, "*_codegen.ll").rename(tmp_path / "alone/name (1).ll")
    for path in file, file.parent:
        assert sorted(row["name"] for row in rows("list", path)) == ["caller", "top"]


def test_equal_copies_change_nothing(folder, dump):
    for file in list(dump.iterdir()):
        shutil.copyfile(file, dump / RENAMES["chrome"](file.name))
    assert_same(dump, folder)


def test_two_builds_under_one_name_are_not_mixed(folder, dump):
    module = only(dump, "*.progbin").stem
    other = compile_dump("tgllp") / "dump"
    copies = [
        shutil.copyfile(only(other, f"*_0001.{suffix}"), dump / f"{stem} (1).{suffix}")
        for stem in [only(dump, f"{module}*_0001.asm").stem]
        for suffix in ("asm", "dbg")
    ]
    only(dump, "*_0001.dbg").unlink()
    assert left_out("list", dump) == [copy.name for copy in copies]
    top = json.loads(igcdbg("list", "--json", dump).stdout)[0]
    assert (top["device"], top["debug_info"]) == ("dg2", ["dwarf", "ir"])
    top = json.loads(igcdbg("list", "--json", copies[0]).stdout)[0]
    assert (top["device"], top["debug_info"]) == ("tgllp", ["lines", "dbg"])


def test_what_cannot_be_read_is_said_to_be_left_out(dump):
    listing = only(dump, "*_0001.asm")
    listing.with_suffix(".txt").write_text(listing.read_text(), "utf-16")
    listing.unlink()
    (dump / "name (1).ll").write_text("define void @f() {\n  ret void\n}\n")
    (dump / "notes.txt").write_text("It fails on my machine.\n")
    assert left_out("doctor", dump) == [listing.stem + ".txt", "name (1).ll"]
