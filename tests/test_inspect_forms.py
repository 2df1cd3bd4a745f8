"""The forms that IGC's dumps take with other inputs and settings than the usual ones."""

import re

import pytest
from dumps import (
    COMMANDS,
    NESTED,
    UNOPTIMISED,
    compile_dump,
    copy_dump,
    only,
    output,
    rows,
    run_ocloc,
)
from tools import igcdbg, run

IGC = pytest.mark.parametrize("ocloc", ["ocloc", "igc2"], indirect=True)


@pytest.fixture
def ocloc(request):
    return "ocloc" if request.param == "ocloc" else request.getfixturevalue("igc2")


def names(*arguments):
    return [row["name"] for row in rows("list", *arguments)]


def kinds(*arguments):
    return {row["kind"] for row in rows("doctor", *arguments)}


def through_clang(folder, source, flags, ocloc="ocloc", options="-g", cwd="/"):
    """IGC takes the version of DWARF from its input, which only LLVM's own format can give."""
    folder.mkdir(exist_ok=True)
    target = ["-target", "spir64", "-Xclang", "-finclude-default-header", "-emit-llvm", "-c"]
    unchanged = ["-O2", "-Xclang", "-disable-llvm-passes"]
    run("clang", *target, *unchanged, *flags, source, "-o", folder / "k.bc", check=True, cwd=cwd)
    return run_ocloc(folder, folder / "k.bc", "dg2", options, ocloc, ["-llvm_input"])


SCATTERED = """
kernel void scattered(global float *data)
{
    local float shared[8];
    float sum = 0;
    for (int j = 0; j < data[0]; j++)
        sum += middle(data[j]) * middle(sum);
    shared[get_local_id(0)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = shared[1];
}
"""


@IGC
@pytest.mark.parametrize("layout", ["one file", "header", "relative"])
def test_dwarf_5_says_what_dwarf_4_does(tmp_path, ocloc, layout):
    """Clang splits a path that shares a folder with its own, and it is then not the root file."""
    (tmp_path / "nested.h").write_text(NESTED)
    head = '#include "nested.h"\n' if layout == "header" else NESTED
    source = tmp_path / "k.cl"
    source.write_text(head + SCATTERED)
    cwd = tmp_path if layout == "relative" else "/"
    old, new = (
        through_clang(tmp_path / version, source, ["-g", f"-gdwarf-{version}"], ocloc, cwd=cwd)
        for version in "45"
    )
    if ocloc != "ocloc":
        forms = run("llvm-dwarfdump", "-v", "--debug-info", *new.glob("*.elf")).stdout
        assert {"addrx", "loclistx", "rnglistx"} <= set(re.findall(r"DW_FORM_(\w+)", forms))
    # The binary has only the DWARF, so that nothing can be rebuilt from other files.
    for path in (".", "../out"):
        for command in ("scopes", "vars"):
            assert rows(command, new / path) == rows(command, old / path)
    variables = rows("vars", new.parent / "out")
    assert {row["name"] for row in variables if row["locations"]} >= {"x", "y", "sum"}


def vector_dump(folder, ocloc, is_marked):
    """ESIMD, CM and ISPC reach the vector compiler as SPIR-V in which functions have a mark."""
    source = "kernel void vec(global int *a, int n)\n{\n    a[0] = a[1] * n;\n}\n"
    text = run("spirv-dis", only(compile_dump(source=source) / "dump", "*.spv")).stdout
    capability = 'OpCapability VectorComputeINTEL\nOpExtension "SPV_INTEL_vector_compute"\n'
    marks = "".join(
        f"OpDecorate {name} VectorComputeFunctionINTEL\n"
        for name in re.findall(r"(%\w+) = OpFunction ", text)
    )
    if is_marked:
        text = re.sub(r"(?m)^.* = OpExtInstImport", capability + r"\g<0>", text, count=1)
        text = text.replace("OpDecorate", marks + "OpDecorate", 1)
    run("spirv-as", "--target-env", "spv1.4", "-o", folder / "k.spv", "-", input=text, check=True)
    return run_ocloc(folder, folder / "k.spv", "dg2", "-g -vc-codegen", ocloc, ["-spirv_input"])


@IGC
def test_vector_compiler(tmp_path, ocloc):
    dump = vector_dump(tmp_path, ocloc, True)
    (kernel,) = rows("list", tmp_path)
    listing = only(dump, "VC_asm*.asm")
    count = int(re.search(r"instCount (\d+)", listing.read_text())[1])
    assert (kernel["name"], kernel["simd"], kernel["instructions"]) == ("vec", 1, count)
    assert (kernel["debug_info"], kernel["options"]) == (["dwarf", "dbg"], "-g -vc-codegen")
    assert [row["name"] for row in rows("dbg", dump)] == ["vec"]
    assert {row["name"] for row in rows("vars", listing)} == {"a", "n"}
    assert {row["line"] for row in rows("disasm", dump) if "mul" in row["text"]} == {3}
    assert "files-missing" not in kinds(dump)


def test_entry_point_that_the_compiler_left_out(tmp_path, igc2):
    """The vector compiler skips a kernel that is not marked for it, and reports success."""
    (finding,) = rows("doctor", vector_dump(tmp_path, igc2, False))
    assert (finding["kind"], finding["function"], finding["stage"]) == ("no-code", "vec", "IGC")


def test_entry_point_after_which_the_compile_stopped(tmp_path):
    dump = copy_dump(compile_dump("pvc", UNOPTIMISED), tmp_path)
    for file in [*dump.glob("*_0002*"), *dump.glob("*.progbin")]:
        file.unlink()
    (finding,) = rows("doctor", dump)
    assert (finding["kind"], finding["kernel"]) == ("no-code", "caller")
    assert "entry point caller got no code" in output("doctor", "-k", "caller", dump)
    assert names(dump) == ["top"]


@IGC
def test_numbered_modules(ocloc):
    numbered = compile_dump(ocloc=ocloc, env={"IGC_EnableShaderNumbering": 1}) / "dump"
    assert list(numbered.glob("OCL_1__asm*"))
    assert names("--all", numbered) == ["top", "caller"]
    assert {row["options"].split()[0] for row in rows("list", numbered)} == {"-g"}
    assert "files-missing" not in kinds(numbered)


LONG = "long_name_" * 30
AWKWARD = f"""\
int count(int n) {{ return n < 2 ? n : count(n - 1) + count(n - 2); }}
kernel void {LONG}one(global int *a) {{ int one = a[1] * 3; a[0] = one; }}
kernel void {LONG}two(global int *a) {{ int two = a[2] * 5; a[0] = two; }}
kernel void calls_{LONG}(global int *a) {{ a[0] = count(a[1]); }}
kernel void blur(global int *a) {{ a[0] = count(a[1]); }}
kernel void blur_f0_f1(global int *a) {{ int b = a[3] * 7; a[0] = b; }}
kernel void go_simd8_2(global int *a) {{ a[0] = 1; __asm__ volatile("barrier"); }}
"""


@IGC
def test_files_named_after_their_kernels(ocloc):
    """IGC 1 cuts the long names and so overwrites files; IGC 2 cannot make those files."""
    named, numbered = (
        compile_dump(source=AWKWARD, ocloc=ocloc, env={"IGC_DumpUseShorterName": flag}) / "dump"
        for flag in (0, 1)
    )
    kernels = sorted(re.findall(r"kernel void (\w+)", AWKWARD))
    assert sorted(names("--all", named)) == sorted(names("--all", numbered)) == kernels

    def shown(command, dump, kernel):
        return [
            row | {"file": None, "call_file": None, "calls": None}
            for row in rows(command, "-k", kernel, dump)
        ]

    for listing in named.glob("*.asm"):
        kernel = listing.read_text().split()[1]
        assert names(listing) == [kernel]
        if not kernel.startswith(("calls_", LONG)):
            assert shown("vars", named, kernel) == shown("vars", numbered, kernel)
    for own in ("one", "two"):
        assert {row["name"] for row in rows("vars", "-k", LONG + own, named)} == {"a", own}


ROUNDED = "_ZTSN4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1E"
# DPC++'s symbols, and the names that each should get among the others.
SYCL = {
    "_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_EUlNS0_2idILi1EEEE_": (
        "main::{lambda#1}::{lambda#1}"
    ),
    "_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE1_clES2_EUlvE_": "main::{lambda#3}::{lambda#1}",
    "_ZTSN3app5ScaleIfEE": "Scale<float>",
    "_ZTSN3app5ScaleIiEE": "Scale<int>",
    "_ZTSN3app5AloneIiEE": "Alone",
    "_ZTSZN3app4fillIfEEvPT_EUliE_": "fill<float>::{lambda#1}",
    "_ZTSZN3app4fillIiEEvPT_EUliE_": "fill<int>::{lambda#1}",
    ROUNDED + "Z4mainEUlvE_EE": "RoundedRangeKernel<main::{lambda#1}>",
    ROUNDED + "Z4mainEUlvE0_EE": "RoundedRangeKernel<main::{lambda#2}>",
    "_ZTSZ3runvEUlvE_": "run()::{lambda()#1}",
    "_ZTSZ3runvEUlN4sycl3_V12idILi1EEEE_": "run()::{lambda(id<1>)#1}",
    "_ZTSZ5firstvE4Step": "first()::Step",
    "_ZTSZ6secondvE4Step": "second()::Step",
    "_ZTSN1a1x4CopyE": "a::x::Copy",
    "_ZTSN1b1x4CopyE": "b::x::Copy",
}


def test_sycl_kernels_have_names_that_tell_them_apart():
    source = "".join(f"kernel void {symbol}(global int *a) {{ a[0] = 1; }}\n" for symbol in SYCL)
    dump = compile_dump(source=source) / "dump"
    assert {row["symbol"]: row["name"] for row in rows("list", dump)} == SYCL
    for symbol, name in SYCL.items():
        (scope,) = rows("scopes", "--kernel", name, dump)
        assert (scope["kernel"], scope["function"], scope["symbol"]) == (name, name, symbol)
    assert sorted(names("--kernel", "Scale", dump)) == ["Scale<float>", "Scale<int>"]


LIBRARY = """\
template <class F> float apply(F f, float start)
{
    float doubled = native_exp2(start);
    return native_sqrt(f(doubled));
}
"""
LAMBDAS = """\
#include "include/sycl/apply.hpp"
kernel void _ZTS4Work(global float *data)
{
    float first = apply([](float x) { return native_sin(x); }, data[0]);
    data[1] = apply([](float y) { return native_cos(y); }, first);
}
"""


def test_library_internals_can_be_hidden(tmp_path):
    folder = tmp_path / "opencl-course"  # Its name begins like that of a header of Clang's.
    (folder / "include/sycl").mkdir(parents=True)
    (folder / "include/sycl/apply.hpp").write_text(LIBRARY)
    (folder / "k.cl").write_text(LAMBDAS)
    dump = through_clang(folder, folder / "k.cl", ["-cl-std=clc++", "-gdwarf-4"])
    assert [row["depth"] for row in rows("scopes", dump)] == [0, 1, 2, 1, 2]
    kernel, *lambdas = rows("scopes", "--hide-library", dump)
    assert [(row["parent"], row["depth"], row["call_line"]) for row in lambdas] == [
        ("Work", 1, 4),
        ("Work", 1, 5),
    ]
    assert {row["name"] for row in rows("vars", dump)} >= {"doubled", "start"}
    shown = {row["name"]: row["call_line"] for row in rows("vars", "-L", dump)}
    assert shown == {"data": None, "first": None, "this": 5, "x": 4, "y": 5}
    assert "apply" not in output("vars", "-L", dump) + output("scopes", "-Lf", dump)


def test_numbas_internals_can_be_hidden(shared):
    barrier, old = shared / "dumps/numba/tile2d", shared / "dumps/dppy-2021"
    assert [row["function"] for row in rows("scopes", barrier)][1:] == ["__intel_memfence_optnone"]
    assert [row["function"] for row in rows("scopes", "-L", barrier)] == ["tile2d"]
    every, own = ({row["name"] for row in rows("vars", *flags, old)} for flags in ([], ["-L"]))
    assert "__ocl_dbg_gid0" in every - own and {"a", "i"} <= own


IDLE = """\
typedef struct { int a; float b; } Pair;
__attribute__((noinline)) int triple(int used, int idle) { return used * 3; }
kernel void k(global int *out, Pair idle_pair, int idle_number, int n)
{
    out[get_global_id(0)] = triple(n, out[3]);
}
"""


@IGC
def test_arguments_that_igc_dropped(ocloc):
    dump = compile_dump(source=IDLE, ocloc=ocloc, extra=("--format", "zebin")) / "dump"
    variables = {row["name"]: row for row in rows("vars", dump)}
    for name in ("idle", "idle_pair"):
        assert variables[name]["parameter"]
        assert variables[name]["reason"].startswith("IGC dropped this argument")
    # One that the launch still passes can be read, at the offset that the binary gives it.
    described = only(dump.parent / "out", "*.bin").read_bytes()
    offsets = [
        int(re.search(rb"offset: +(\d+)\s+size: +4\s+arg_index: +%d" % index, described)[1])
        for index in (2, 3)
    ]
    places = [
        re.match(r"r(\d+)\.(\d+)", variables[name]["locations"][0]["place"]).groups()
        for name in ("idle_number", "n")
    ]
    starts = [32 * int(register) + 4 * int(element) for register, element in places]
    assert starts[1] - starts[0] == offsets[1] - offsets[0]


def test_doctor_gives_each_cure_once():
    dump = compile_dump(source=NESTED + IDLE.replace("triple", "thrice")) / "dump"
    cures = [row["cure"] for row in rows("doctor", dump)]
    assert len(cures) > 3 * len(set(cures))
    text = " ".join(output("doctor", dump).split())
    assert [text.count(cure) for cure in set(cures)] == [1]
    assert text.count("See [1] above.") == 2


def test_doctor_is_content_only_if_no_command_loses_anything(tmp_path):
    folder = compile_dump("pvc", UNOPTIMISED)
    dump = copy_dump(folder, tmp_path)

    def shown():
        return [igcdbg(command, "-k", "caller", dump).stdout for command in COMMANDS[1:-1]]

    whole = shown()
    for file in sorted(dump.glob("*_0002*")) + sorted(dump.glob("*.ll")):
        contents = file.read_bytes()
        file.unlink()
        if "Nothing is missing" in igcdbg("doctor", "-k", "caller", dump).stdout:
            assert shown() == whole, file.name
        file.write_bytes(contents)
    only(dump, "*_beforeUnification.ll").write_text("define")
    assert "Nothing is missing" not in igcdbg("doctor", dump).stdout


@pytest.mark.parametrize(
    ("flag", "kind"), [("-gline-tables-only", "no-variables"), ("-g0", "no-debug-info")]
)
def test_doctor_sees_what_the_first_compiler_left_out(tmp_path, flag, kind):
    (tmp_path / "k.cl").write_text(NESTED)
    dump = through_clang(tmp_path, tmp_path / "k.cl", ["-gdwarf-4", flag], options=UNOPTIMISED)
    assert {(row["kind"], row["stage"]) for row in rows("doctor", dump)} == {(kind, "SPIR-V")}


SHORT_LIVED = """
kernel void top(global float *data)
{
    float first = data[get_global_id(0)];
    float16 sum = native_sin(first);
    for (int j = 0; j < data[0]; j++)
        sum += vload16(j + get_global_id(0), data) * sum.s123456789abcdef0;
    vstore16(sum, get_global_id(0), data);
}
"""


def test_doctor_names_variables_that_lose_their_place():
    """`first` is in scope to the end, but the loop needs its register."""
    partial = [
        row
        for row in rows("doctor", "-k", "top", compile_dump(source=SHORT_LIVED) / "dump")
        if row["kind"] == "variables-partial"
    ]
    assert {"name": "first", "function": "top"} in [
        each for row in partial for each in row["variables"]
    ]
