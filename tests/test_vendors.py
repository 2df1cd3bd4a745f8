"""NVIDIA's and AMD's code and Triton's cache, against what the vendors' own tools say."""

import json
import os
import re
import shutil
import struct

import pytest
from bugs.verdicts import marked_lines
from bundles import SOURCE as HIP_SOURCE
from bundles import code_objects, compile_hip
from cubins import SOURCE, compile_cubin, compress, fat_binary, nvidia_tool
from dumps import build_once, differences, only, output, rows, run_ocloc
from tools import ROOT, TRITON_PYTHON, igcdbg, run

PROGRAM = ROOT / "tests/programs/triton/three_vendors.py"
# Each stage of a compile has its own way to escape this.
NAME = "café k.py"


@pytest.fixture(autouse=True)
def nvdisasm(triton_python, monkeypatch):
    """igcdbg finds it in the packages of a Python in PATH."""
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{triton_python.parent}")


def exported(*arguments, **options):
    return [json.loads(line) for line in output("export", *arguments, **options).splitlines()]


def resources(path):
    text = run(nvidia_tool("cuobjdump"), "-res-usage", path, check=True).stdout
    found = re.findall(r"Function (\S+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+)", text)
    return sorted((name, *map(int, figures)) for name, *figures in found)


def listed_resources(found):
    keys = "symbol", "registers_used", "private_bytes", "local_bytes"
    return sorted(tuple(row[key] for key in keys) for row in found if not row["unread"])


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def fatbin(tmp_path):
    targets = {52: None, 80: "lz4", 90: "zstd"}
    members = [
        (number, compile_cubin(f"sm_{number}{'a' * (number == 90)}").read_bytes(), method)
        for number, method in targets.items()
    ]
    (path := tmp_path / "-odd name (1)").write_bytes(fat_binary(*members, (90, b"// PTX\0", None)))
    return path


def test_list_agrees_with_cuobjdump_in_any_wrapping(fatbin, tmp_path):
    expected = resources(fatbin)
    assert len(expected) == 6
    # The second section is as in cuBLAS.
    sections = [("nv_fatbin", ""), ("nv_fatbin", ""), ("resources", ".quad 7"), ("resources", "")]
    text = "".join(f'.section .{name},"a"\n.incbin "{fatbin}"\n{rest}\n' for name, rest in sections)
    (tmp_path / "host.s").write_text(text)
    for command in "clang -c host.s", "clang -shared host.o -o host.so", "ar r host.a host.o":
        run(*command.split(), cwd=tmp_path, check=True)
    found = rows("list", fatbin)
    assert listed_resources(found) == expected
    for name in "host.o", "host.so", "host.a":
        assert listed_resources(rows("list", tmp_path / name)) == sorted(expected * 4)
    assert {row["device"] for row in found} == {"sm_52", "sm_80", "sm_90a", "compute_90"}
    (row,) = rows("list", "-k", "scale", compile_cubin())
    assert (row["signature"], row["local_bytes"]) == ("scale(float*, int)", 64 * 4)
    assert row["argument_bytes"] == 8 + 4
    assert re.search(r"^stack +sm_80 +\d+ +80 +0 ", output("list", compile_cubin()), re.MULTILINE)


def test_instructions_are_those_of_cuobjdump(fatbin):
    tools = {"NVDISASM_PATH": nvidia_tool("nvdisasm").parent}
    text = run(nvidia_tool("cuobjdump"), "-sass", fatbin, env=tools, check=True).stdout
    found = re.findall(r"/\*(\w{4})\*/[ {]+((?:@\S+ )?[\w.]+)", text)
    ours = [
        (f"{row['offset']:04x}", re.match(r"(@\S+ )?[\w.]+", row["text"])[0])
        for row in rows("disasm", fatbin)
    ]
    assert sorted(ours) == sorted(found)
    assert len(ours) > 100


def test_nvidia_code_stands_under_its_lines():
    (row,) = exported("-k", "scale", compile_cubin())
    assert (row["vendor"], row["language"], row["source"]) == ("nvidia", "cuda", SOURCE)
    by_opcode = {re.match(r"\w+", each["text"])[0]: each for each in row["instructions"]}
    assert [by_opcode[name]["line"] for name in ("LDG", "FMUL", "STS", "BAR")] == [4, 1, 5, 6]
    assert by_opcode["BAR"]["source"] == "__syncthreads();"
    calls = [(call["function"], call["line"]) for call in by_opcode["FMUL"]["inlined_in"]]
    assert calls == [("scale", 5)]
    text = output("disasm", compile_cubin(has_lines=False))
    assert "Kernel scale, sm_80" in text
    assert " BAR.SYNC" in text
    assert "k.cu" not in text.replace("k.cubin", "")


@pytest.mark.parametrize(("change", "line"), [({"bias": 5.0}, 7), ({"operands": "%f1, %f0"}, 8)])
def test_diff_names_the_line_of_a_constant_or_of_swapped_registers(change, line):
    found = {row["name"]: row for row in differences(compile_cubin(), compile_cubin(**change))}
    assert found["stack"]["status"] == "same"
    assert [(row["line"], row["removed"], row["added"]) for row in found["scale"]["lines"]] == [
        (line, 1, 1)
    ]


def test_diff_sees_constant_memory_and_needs_no_disassembler(tmp_path):
    env = {"PATH": tmp_path}
    result = igcdbg("diff", compile_cubin(), compile_cubin(entry=9, bias=5.0), env=env)
    assert (result.returncode, result.stderr) == (1, "")
    assert "Data .nv.constant3\n  sm_80: different bytes" in result.stdout
    assert "sm_80: different code\n  its lines were not compared: nvdisasm is not" in result.stdout


def test_amd_code_is_that_of_llvm_objdump(tmp_path):
    folder = compile_hip("-g", targets=["gfx1030"])
    bundle = (folder / "bundle").read_bytes()
    (tmp_path / "k.co").write_bytes(bundle[code_objects(bundle)[0] :])
    kernels = exported(folder / "library.so")
    assert len(kernels) == 3
    for kernel in kernels:
        only_it = f"--disassemble-symbols={kernel['symbol']}"
        text = run("llvm-objdump", "-l", only_it, tmp_path / "k.co", check=True).stdout
        expected, line = [], None
        for number, words in re.findall(r"^; .*:(\d+)$|^\t(.*?) *//", text, re.MULTILINE):
            line = int(number) if number else line
            expected += [(" ".join(words.split()), line)] * bool(words)
        ours = [(each["text"], each["line"]) for each in kernel["instructions"]]
        assert ours == expected[: len(ours)]
        assert ours[-1][0] == "s_endpgm"
        assert (kernel["vendor"], kernel["source"]) == ("amd", HIP_SOURCE)
    assert "Function helper, gfx1030" in output("disasm", tmp_path)


@pytest.mark.parametrize(("version", "sizes"), [(2, "<II"), (3, "<QQ")])
def test_a_compressed_bundle_has_the_same_kernels(version, sizes, tmp_path):
    plain = compile_hip("-g", targets=["gfx1030"]) / "bundle"
    packed = compress("zstd", plain.read_bytes())
    size = 8 + struct.calcsize(sizes) + 8 + len(packed)
    header = struct.pack("<4sHH", b"CCOB", version, 1) + struct.pack(
        sizes, size, plain.stat().st_size
    )
    (tmp_path / "packed").write_bytes(header + bytes(8) + packed)
    assert rows("disasm", "-s", plain.parent, tmp_path / "packed") == rows("disasm", plain)


def test_diff_names_the_line_of_amd_code():
    a, b = (compile_hip("-g", targets=["gfx1030"], **more) for more in ({}, {"BIAS": 101}))
    changed = [row for row in differences(a / "bundle", b / "bundle") if row["lines"]]
    assert [row["name"] for row in changed] == ["scale", "scale"]
    for row in changed:
        (line,) = row["lines"]
        assert "+ BIAS" in line["b"]["source"]


def test_the_verdict_on_a_kernel_is_that_of_its_bytes(tmp_path):
    """The two functions differ only in the register that holds a sum."""
    for register in "v1", "v2":
        (tmp_path / "f.s").write_text(
            f".type f,@function\nf:\nv_add_f32 {register}, v0, v0\nv_mul_f32 v0, v0, {register}\n"
            "s_setpc_b64 s[30:31]\n.size f, .-f\n"
        )
        options = "--target=amdgcn-amd-amdhsa", "-mcpu=gfx906", "-nogpulib", "-g", "-c"
        run("clang", *options, "f.s", "-o", register, cwd=tmp_path, check=True)
    sides = tmp_path / "v1", tmp_path / "v2"
    (row,) = differences(*sides)
    assert (row["differs_in"], row["lines"]) == (["code"], [])
    assert [(line["line"], line["differs_in"]) for line in row["other_lines"]] == [
        (3, ["registers"]),
        (4, ["registers"]),
    ]
    assert "different code\n  2 lines with only" in igcdbg("diff", *sides).stdout


def test_missing_disassemblers_are_named_once(fatbin, tmp_path):
    for path, cure in (fatbin, "pip install nvidia-cuda-nvdisasm"), (compile_hip() / "k.o", "llvm"):
        for command in "disasm", "export":
            result = igcdbg(command, path, env={"PATH": tmp_path})
            assert (result.returncode, result.stdout) == (2, "")
            (message,) = result.stderr.splitlines()
            assert cure in message
        assert "scale" in output("list", path, env={"PATH": tmp_path})


def test_a_later_llvm_is_tried_after_one_that_fails(tmp_path):
    tools, bundle = tmp_path / "[tools]", compile_hip(targets=["gfx906"]) / "bundle"
    script(tools / "llvm-objdump", "echo 'error: too old' >&2; exit 1")
    result = igcdbg("disasm", bundle, env={"PATH": tools})
    assert result.returncode == 2
    (message,) = result.stderr.splitlines()
    assert f"{bundle}: the code for gfx906: " in message
    assert "(error: too old)" in message
    (tools / "llvm-objdump-99").symlink_to(shutil.which("llvm-objdump"))
    assert "s_endpgm" in output("disasm", bundle, env={"PATH": tools})


def test_a_disassembler_is_not_trusted(tmp_path):
    def disasm(text):
        env = {"IGCDBG_NVDISASM": script(tmp_path / "tool", text)}
        return igcdbg("disasm", "-k", "stack", compile_cubin(), env=env)

    printed = run(nvidia_tool("nvdisasm"), "-c", "-gi", compile_cubin(), check=True).stdout
    (tmp_path / "text").write_text(printed.replace("EXIT", "\x1b[2J%n"))
    result = disasm(f"cat {tmp_path}/text")
    assert (result.returncode, "\x1b" in result.stdout) == (0, False)
    assert r"\x1b[2J%n" in result.stdout
    for text, cause in [
        (f"grep -v NOP {tmp_path}/text", "did not print all of stack"),
        (r"printf '\033[2J/*\n;\n:\n\0'", "did not print all of stack"),
        (r"printf '\033[2J'; exit 3", r"status 3 (\x1b[2J)"),
    ]:
        result = disasm(text)
        assert (result.returncode, result.stdout) == (2, "")
        assert cause in result.stderr


def test_damage_is_named_and_the_other_targets_are_read(fatbin, tmp_path):
    whole = fatbin.read_bytes()
    start = whole.index(b"\x28\xb5\x2f\xfd")
    for contents, cause, kernels in [
        (whole[: start + 20], "cut or corrupt", 4),
        (whole[:start] + bytes(4) + whole[start + 4 :], "compressed bytes are corrupt", 4),
        (whole[: start - 8] + b"\xff" * 8 + whole[start:], "over the limit", 4),
        (whole[:10], "is cut", 0),
        (compile_cubin().read_bytes()[:-700], "cut or corrupt", 0),
    ]:
        (path := tmp_path / "bad").write_bytes(contents)
        result = igcdbg("list", path)
        (message,) = result.stderr.splitlines()
        assert (result.returncode, result.stdout.count(" sm_")) == (2, kernels)
        assert message.startswith(f"igcdbg: {path}: ")
        assert cause in message
    path.write_bytes(fat_binary((90, b"// PTX\0", None)))
    result = igcdbg("disasm", path)
    assert result.returncode == 2
    assert "no kernel in machine code" in result.stderr


@pytest.fixture
def cache():
    """A `cache`, with the program beside it as `NAME`."""

    def build(folder):
        shutil.copy(PROGRAM, folder / NAME)
        env = {"TRITON_CACHE_DIR": folder / "cache", "TRITON_HIP_LLD_PATH": "/usr/bin/ld.lld-19"}
        run(TRITON_PYTHON, "-B", folder / NAME, env=env, check=True)

    return build_once((NAME, PROGRAM.read_text()), build) / "cache"


def test_one_triton_kernel_exports_for_three_vendors_under_one_key(cache, igc2, tmp_path):
    """The fourth row is from IGC's dump of the same SPIR-V."""
    dump = run_ocloc(tmp_path, only(cache, "*/add.spv"), "bmg", "", igc2, ["-spirv_input"])
    found = exported("-k", "add", cache, dump)
    devices = sorted((row["vendor"], row["device"]) for row in found)
    assert devices == [("amd", "gfx1030"), ("intel", "bmg"), ("intel", "bmg"), ("nvidia", "sm_80")]
    assert len({row["key"] for row in found}) == 1
    stores = {"intel": ".ugm", "nvidia": "STG", "amd": "global_store"}
    for row in found:
        assert (row["language"], row["source"]) == ("python", PROGRAM.read_text())
        lines = {i["line"] for i in row["instructions"] if stores[row["vendor"]] in i["text"]}
        assert lines >= set(marked_lines(PROGRAM, "store"))
        named = {(i["function"], i["source"]) for i in row["instructions"]}
        # AMD's compiler leaves the product no line of its own.
        inlined = set() if row["vendor"] == "amd" else {("product", "return a * b")}
        assert {pair for pair in named if pair[0] != "add"} == inlined


def test_a_cache_is_listed_with_no_tool_and_from_an_archive(cache, tmp_path):
    archive = shutil.make_archive(tmp_path / "sent", "zip", cache)
    for path in cache, archive:
        found = json.loads(output("list", "--json", path, env={"PATH": tmp_path}))
        assert sorted(row["name"] for row in found) == ["add"] * 3 + ["fill"] * 2
        warps = {row["options"].split()[0] for row in found if row["name"] == "fill"}
        assert warps == {"num_warps=1", "num_warps=4"}
    assert "No difference in 2 kernels" in output("diff", "-k", "fill", cache, archive)
    a, b = (file.parent for file in cache.glob("*/fill.cubin"))
    assert re.search(r"options lost: num_warps=[14]\n", igcdbg("diff", a, b).stdout)


def test_spirv_without_a_compiler_leaves_the_other_vendors(cache, tmp_path):
    env = {"IGCDBG_OCLOC": tmp_path / "none", "IGCDBG_NVDISASM": tmp_path / "none"}
    result = igcdbg("export", "-k", "add", cache, env=env)
    assert (result.returncode, json.loads(result.stdout)["vendor"]) == (2, "amd")
    assert "add.spv: it has only SPIR-V, and cannot run" in result.stderr


def test_only_switches_of_a_cache_reach_the_compiler(cache, tmp_path):
    entry = shutil.copytree(only(cache, "*/add.spv").parent, tmp_path / "entry")
    metadata, asked = json.loads((entry / "add.json").read_text()), tmp_path / "asked"
    env = {"IGCDBG_OCLOC": script(tmp_path / "ocloc", f'echo "$@" > {asked}; exit 1')}

    def disasm(flags):
        (entry / "add.json").write_text(json.dumps(metadata | {"build_flags": flags}))
        return igcdbg("disasm", entry, env=env)

    refused = disasm("-cl-opt-disable -igc_opts 'ShaderDumpEnable=1'")
    assert (refused.returncode, asked.exists()) == (2, False)
    assert "build_flags have -igc_opts, which" in refused.stderr
    disasm(" -cl-intel-256-GRF-per-thread -cl-opt-disable")
    assert "-cl-intel-256-GRF-per-thread -cl-opt-disable" in asked.read_text()


def test_a_source_that_has_moved_on_is_not_shown_as_the_kernels(cache, tmp_path):
    entry = only(cache, "*/add.hsaco").parent
    (tmp_path / NAME).write_text(PROGRAM.read_text())
    os.utime(tmp_path / NAME, (0, entry.stat().st_mtime + 100))
    (row,) = exported("--source", tmp_path, entry)
    assert (row["key_basis"], row["source_is_newer"]) == ("text", True)
    (tmp_path / NAME).write_text("\n" + PROGRAM.read_text())
    (row,) = exported("--source", tmp_path, entry)
    assert (row["key_basis"], row["source"]) == ("path", None)
    assert {(each["function"], each["source"]) for each in row["instructions"]} == {("add", None)}
