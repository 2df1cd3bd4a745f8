"""The shape of the source tree, as docs/architecture.md describes it."""

import re

import pytest
from tools import ROOT

pytestmark = pytest.mark.smoke

# What each folder may include, besides itself and base/. A folder does not stand for those in it.
MODEL = {"isa", "igc-dump", "dwarf/model"}
DWARF = MODEL | {"dwarf", "dwarf/read", "dwarf/write"}
MACHINE = {"emulator", "runtime", "runtime/protocol"}
CORE = {"debugger/core", "debugger/core/expression"}
USES = {
    "base": set(),
    "isa": set(),
    "igc-dump": {"isa"},
    "dwarf/model": {"isa"},
    "dwarf/source": set(),
    "dwarf/read": MODEL,
    "dwarf/language": MODEL | {"dwarf/read", "dwarf/source"},
    "dwarf/rebuild": MODEL | {"dwarf/read", "dwarf/source", "dwarf/language"},
    "dwarf/marked": MODEL | {"dwarf/read"},
    "dwarf/write": MODEL | {"dwarf/read"},
    "dwarf": MODEL | {"dwarf/read", "dwarf/marked", "dwarf/language", "dwarf/rebuild"},
    "emulator": {"isa"},
    "inspect": DWARF | {"dwarf/language", "dwarf/source", "emulator", "inspect/offload"},
    "inspect/offload": {"igc-dump"},
    "inspect/compare": MODEL | {"inspect", "inspect/offload"},
    "jit-reader/swap": DWARF,
    "jit-reader/prompt": {"igc-dump"},
    "jit-reader": DWARF | {"jit-reader/swap", "jit-reader/prompt"},
    "runtime/protocol": {"isa"},
    "runtime": {"isa", "igc-dump", "emulator", "runtime/protocol"},
    "runtime/nan": MODEL | MACHINE,
    "runtime/checks": MODEL | MACHINE | {"dwarf", "dwarf/language", "runtime/nan"},
    "runtime/capture": MODEL | MACHINE | {"runtime/checks"},
    "driver/host": {"runtime/protocol"},
    "driver/source": {"driver/host"},
    "driver/client": {"isa", "igc-dump", "runtime/protocol", "driver/host"},
    "driver/compiler/traps": {"igc-dump", "runtime/protocol"},
    "driver/compiler": {"isa", "igc-dump", "runtime/protocol", "driver/client"}
    | {"driver/compiler/traps", "driver/host", "driver/source"},
    "driver/opencl": {"isa", "igc-dump", "runtime/protocol", "driver/client", "driver/compiler"},
    "driver/level-zero": {"isa", "driver/client", "driver/compiler"},
    "debugger/core": MODEL | MACHINE | {"dwarf/language", "runtime/checks", "runtime/nan"},
    "debugger/core/expression": MODEL | MACHINE | {"debugger/core"},
    "debugger/core/why": MODEL | MACHINE | CORE | {"dwarf/language"},
    "debugger/remote": DWARF | MACHINE | CORE,
    "debugger/gdb": DWARF
    | MACHINE
    | CORE
    | {"dwarf/language", "debugger/remote", "debugger/core/why"}
    | {"jit-reader/prompt"},
    "debugger/core/source-level": MODEL | MACHINE | CORE | {"dwarf/language"},
    "debugger/dap": MODEL
    | MACHINE
    | CORE
    | {"dwarf/language", "debugger/core/source-level", "debugger/core/why"},
    "debugger/oneapi": DWARF | MACHINE | CORE | {"debugger/remote"},
    "debugger/crosscheck": MODEL | MACHINE | {"runtime/checks", "runtime/capture", "debugger/core"},
    "cli/script": set(),
}
USES["cli"] = {folder for folder in USES if not folder.startswith("driver")}
OTHER_FOLDERS = {"bench", "docs", "samples", "scripts", "tests"}
TOP_FOLDERS = {folder.partition("/")[0] for folder in USES}


def sources():
    return sorted(file for top in TOP_FOLDERS for file in (ROOT / top).rglob("*.[ch]"))


def folder_of(file):
    return str(file.parent.relative_to(ROOT))


def test_includes_point_one_way():
    wrong = [
        f"{file.relative_to(ROOT)} includes {header}"
        for file in sources()
        for header in re.findall(r'^#\s*include "(.*)"', file.read_text(), re.MULTILINE)
        if header != "config.h"
        and header.rpartition("/")[0] not in USES[folder_of(file)] | {folder_of(file), "base"}
    ]
    assert wrong == []


@pytest.mark.parametrize("api, folder", [("CL", "opencl"), ("level_zero", "level-zero")])
def test_only_its_front_end_includes_the_headers_of_an_api(api, folder):
    pattern = rf'#\s*include [<"]{api}/'
    users = {folder_of(file) for file in sources() if re.search(pattern, file.read_text())}
    assert users == {f"driver/{folder}"}


def test_top_level_folders():
    generated = ("build", "autom4te", ".")
    found = {f.parent.name for f in ROOT.glob("*/*") if not f.parent.name.startswith(generated)}
    assert found <= TOP_FOLDERS | OTHER_FOLDERS
    assert len(found) <= 16


def test_one_reader_and_one_writer_know_the_layout_of_elf():
    def files_with(pattern):
        return [str(f.relative_to(ROOT)) for f in sources() if re.search(pattern, f.read_text())]

    assert files_with(r"include <(gelf|libelf)\.h>") == ["igc-dump/elf-file.c"]
    assert files_with(r"ELFMAG|Elf(32|64)_([ESPN]hdr|Sym|Rel)") == [
        "dwarf/write/elf-writer.c",
        "igc-dump/elf-file.c",
    ]


def test_no_header_exceeds_300_lines():
    headers = [file for top in TOP_FOLDERS | OTHER_FOLDERS for file in (ROOT / top).rglob("*.h")]
    lengths = {str(file.relative_to(ROOT)): file.read_text().count("\n") for file in headers}
    assert lengths
    assert {name: length for name, length in lengths.items() if length > 300} == {}
