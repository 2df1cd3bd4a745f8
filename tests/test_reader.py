"""Real GDB reads a raw IGC ELF through the plugin. Code offsets come from IGC's own listing."""

import re

import pytest
from tools import BUILD, ROOT, run

FOLDER = ROOT / "tests" / "reader"
# A math instruction of each function in nested.cl, and its line.
MATH = {"inner": ("sin", 3), "middle": ("exp", 8), "top": ("sqt", 16)}


@pytest.fixture(scope="module")
def register(tmp_path_factory):
    program = tmp_path_factory.mktemp("reader") / "register"
    run("cc", "-g", FOLDER / "register.c", "-o", program, check=True)
    return program


def compile_kernel(folder, options):
    """Returns the dumped ELF, and the offset of each function's math instruction."""
    dumps = {"IGC_ShaderDumpEnable": 1, "IGC_DumpToCustomDir": folder}
    source = ["-file", FOLDER / "nested.cl", "-options", options, "-out_dir", folder / "out"]
    run("ocloc", "-device", "pvc", "--format", "zebin", *source, env=dumps, check=True)
    (elf,) = folder.glob("*.elf")
    listing = run("iga64", "-p=xehpc", "-d", "-Xprint-pc", elf.with_suffix(".dat"), check=True)
    found = re.findall(r"\[([0-9A-F]+)\].*math\.(\w+)", listing.stdout)
    offsets = {operation.replace("sqrt", "sqt"): int(offset, 16) for offset, operation in found}
    return elf, {function: offsets[operation] for function, (operation, _) in MATH.items()}


def ask_gdb(register, elf, *commands):
    setup = [f"jit-reader-load {BUILD / 'igcdbg-reader.so'}", "break registered", "run"]
    arguments = [word for command in [*setup, *commands] for word in ("-ex", command)]
    env = {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}
    result = run("gdb", "-nx", "-batch", *arguments, "--args", register, elf, env=env)
    assert result.returncode == 0, result.stderr
    return result


def blocks_at(symbols, offset):
    """The functions whose blocks hold the offset, outermost first, in `maint print symbols`."""
    blocks = re.findall(r"^( +)block .* in (0x\w+)\.\.(0x\w+), function (\w+)", symbols, re.M)
    return [
        name for _, begin, end, name in sorted(blocks) if int(begin, 16) <= offset < int(end, 16)
    ]


@pytest.mark.parametrize("is_inlined", [True, False], ids=["inlined", "called"])
def test_functions_scopes_and_lines(register, tmp_path, is_inlined):
    elf, offsets = compile_kernel(tmp_path, "-g" if is_inlined else "-g -cl-opt-disable")
    questions = [f"info line *{offset}" for offset in offsets.values()]
    output = ask_gdb(register, elf, *questions, "maint print symbols -source nested.cl").stdout

    lines = re.findall(r'^Line (\d+) of ".*nested.cl" starts at .*? <(\w+)', output, re.M)
    assert lines == [(str(line), function) for function, (_, line) in MATH.items()]
    stacks = {"top": ["top"], "middle": ["top", "middle"], "inner": ["top", "middle", "inner"]}
    for function, stack in stacks.items():
        assert blocks_at(output, offsets[function]) == (stack if is_inlined else [function])


def test_a_corrupt_elf_is_explained_and_gdb_lives_on(register, tmp_path):
    elf, _ = compile_kernel(tmp_path, "-g")
    headers = run("readelf", "-SW", elf).stdout
    start = int(re.search(r" \.debug_info +PROGBITS +\w+ (\w+)", headers)[1], 16)
    contents = bytearray(elf.read_bytes())
    contents[start + 4] = 99  # the DWARF version
    elf.write_bytes(contents)
    result = ask_gdb(register, elf, "print 6 * 7")
    assert "igcdbg: cannot read a registered IGC ELF: " in result.stderr
    assert "= 42" in result.stdout
