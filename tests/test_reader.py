"""Real GDBs read IGC's raw files through the plugin. Code offsets come from IGC's own listing."""

import random
import re

import pytest
from tools import BUILD, GDB_ONEAPI, OTHER_GDBS, ROOT, needs_oneapi, run

FOLDER = ROOT / "tests" / "reader"
LOAD = f"jit-reader-load {BUILD / 'igcdbg-reader.so'}"
# A math instruction of each function in nested.cl, and its line.
MATH = {"inner": ("sin", 3), "middle": ("exp", 8), "top": ("sqt", 16)}

on_each_gdb = pytest.mark.parametrize(
    "gdb",
    [
        "gdb",
        *(pytest.param(path, id=path.parent.parent.name) for path in OTHER_GDBS),
        pytest.param(GDB_ONEAPI, id="gdb-oneapi", marks=needs_oneapi),
    ],
)


@pytest.fixture(scope="module")
def register(tmp_path_factory):
    program = tmp_path_factory.mktemp("reader") / "register"
    run("cc", "-g", FOLDER / "register.c", "-o", program, check=True)
    return program


def compile_kernel(folder, options):
    """Returns the dumped ELF, the zebin, and the offset of each function's math instruction."""
    dumps = {"IGC_ShaderDumpEnable": 1, "IGC_DumpToCustomDir": folder}
    source = ["-file", FOLDER / "nested.cl", "-options", options, "-out_dir", folder / "out"]
    run("ocloc", "-device", "pvc", "--format", "zebin", *source, env=dumps, check=True)
    (elf,), (zebin,) = folder.glob("*.elf"), folder.glob("out/*.bin")
    listing = run("iga64", "-p=xehpc", "-d", "-Xprint-pc", elf.with_suffix(".dat"), check=True)
    found = re.findall(r"\[([0-9A-F]+)\].*math\.(\w+)", listing.stdout)
    offsets = {operation.replace("sqrt", "sqt"): int(offset, 16) for offset, operation in found}
    return elf, zebin, {function: offsets[operation] for function, (operation, _) in MATH.items()}


@pytest.fixture(scope="module")
def inlined(tmp_path_factory):
    return compile_kernel(tmp_path_factory.mktemp("inlined"), "-g")


@pytest.fixture(scope="module")
def called(tmp_path_factory):
    return compile_kernel(tmp_path_factory.mktemp("called"), "-g -cl-opt-disable")


def ask_gdb(gdb, program, *commands, setup=(LOAD,)):
    """Runs the commands at `registered`. The program must then come to its end."""
    commands = [*setup, "break registered", "run", *commands, "delete", "continue"]
    arguments = [word for command in commands for word in ("-ex", command)]
    env = {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}
    result = run(gdb, "-nx", "-batch", *arguments, "--args", *program, env=env)
    assert result.returncode == 0, result.stderr
    assert "exited normally" in result.stdout
    return result


def blocks_at(symbols, offset):
    """The functions whose blocks hold the offset, outermost first, in `maint print symbols`."""
    blocks = re.findall(r"^( +)block .* in (0x\w+)\.\.(0x\w+), function (\w+)", symbols, re.M)
    return [
        name for _, begin, end, name in sorted(blocks) if int(begin, 16) <= offset < int(end, 16)
    ]


def takes_lines(gdb):
    version = run(gdb, "--version").stdout.partition("\n")[0].split()[-1]
    return gdb != GDB_ONEAPI and not version.startswith(("14.", "15."))


@on_each_gdb
@pytest.mark.parametrize("kind", ["inlined", "called", "zebin"])
def test_functions_scopes_and_lines(gdb, register, inlined, called, kind):
    elf, zebin, offsets = called if kind == "called" else inlined
    questions = [f"info line *{offset}" for offset in offsets.values()]
    program = [register, zebin if kind == "zebin" else elf]
    output = ask_gdb(gdb, program, *questions, "maint print symbols -source nested.cl").stdout

    lines = re.findall(r'^Line (\d+) of ".*nested.cl" starts at .*? <(\w+)', output, re.M)
    expected = [(str(line), function) for function, (_, line) in MATH.items()]
    assert lines == (expected if takes_lines(gdb) else [])
    stacks = {"top": ["top"], "middle": ["top", "middle"], "inner": ["top", "middle", "inner"]}
    for function, stack in stacks.items():
        assert blocks_at(output, offsets[function]) == ([function] if kind == "called" else stack)


@on_each_gdb
def test_another_jit_and_the_host_are_left_to_gdb(gdb, register, tmp_path):
    (tmp_path / "other.c").write_text("int other(int argument) { return argument; }\n")
    options = ["-g", "-nostdlib", "-static", "-Wl,-e,other", "-o", tmp_path / "other"]
    run("cc", *options, tmp_path / "other.c", check=True)
    program, questions = [register, tmp_path / "other"], ["info scope other", "bt", "finish"]
    outputs = [ask_gdb(gdb, program, *questions, setup=setup).stdout for setup in ([LOAD], [])]
    assert "Symbol argument is" in outputs[0]
    assert re.search(r"^#1 .* main \(argc=2", outputs[0], re.M)
    assert len({re.sub(r"0x\w+|process \d+", "", output) for output in outputs}) == 1


@on_each_gdb
def test_entries_and_the_reader_come_and_go(gdb, register, called):
    elf, _, offsets = called
    look = ["maint print symbols -source nested.cl", "echo @@@\\n"]
    steps = [
        ([], {"inner"}),
        (["break unregistered", "continue"], set()),
        (["run"], {"inner"}),
        (["jit-reader-unload", "bt"], set()),
    ]
    # ASan's runtime goes with the reader, and cannot start twice in one process.
    if "libasan" not in run("ldd", BUILD / "igcdbg-reader.so").stdout:
        steps.append(([LOAD], {"inner"}))
    commands = [command for step, _ in steps for command in [*step, *look]]
    parts = ask_gdb(gdb, [register, elf], *commands).stdout.split("@@@")
    found = [set(blocks_at(part, offsets["inner"])) for part in parts[:-1]]
    assert found == [expected for _, expected in steps]


def section_range(elf, name):
    headers = run("readelf", "-SW", elf).stdout
    found = re.search(rf" {re.escape(name)} +PROGBITS +\w+ (\w+) (\w+)", headers)
    return range(int(found[1], 16), int(found[1], 16) + int(found[2], 16))


def test_a_corrupt_elf_is_explained(register, inlined, tmp_path):
    contents = bytearray(inlined[0].read_bytes())
    contents[section_range(inlined[0], ".debug_info")[4]] = 99  # the DWARF version
    (tmp_path / "bad").write_bytes(contents)
    result = ask_gdb("gdb", [register, tmp_path / "bad"])
    assert "igcdbg: cannot read a registered IGC ELF: " in result.stderr


@on_each_gdb
def test_gdb_lives_through_corrupt_entries(gdb, register, inlined, tmp_path):
    elf, zebin, offsets = inlined
    chance, whole = random.Random(1), elf.read_bytes()
    damaged = [b"", b"no ELF", whole[:40], whole[: len(whole) // 2], zebin.read_bytes()[:-100]]
    places = [section_range(elf, f".debug_{name}") for name in ("info", "abbrev", "line", "loc")]
    for place in places * 8:
        damaged.append(bytearray(whole))
        for at in chance.sample(place, 3):
            damaged[-1][at] = chance.randrange(256)
    files = [tmp_path / str(index) for index in range(len(damaged))]
    for file, contents in zip(files, damaged, strict=True):
        file.write_bytes(contents)
    questions = [f"info line *{offsets['inner']}", "bt", "maint print symbols -source nested.cl"]
    output = ask_gdb(gdb, [register, *files, tmp_path / "absent", elf], *questions).stdout
    assert "inner" in blocks_at(output, offsets["inner"])


@on_each_gdb
def test_the_command_file_does_no_harm_to_a_host_session(gdb, register):
    source = f"source {BUILD / 'igcdbg-oneapi.gdb'}"
    commands = [source, "igcdbg-repair", "igcdbg-restore", "bt"]
    result = ask_gdb(gdb, [register], *commands, setup=[source])
    assert "igcdbg: this inferior has no GPU kernel loaded" in result.stdout
    assert re.search(r"^#1 .* main \(argc=1", result.stdout, re.M)
