"""The commands that read dumps, on fresh dumps for every device and on the reference dumps."""

import os
import re

import pytest
from dumps import (
    COMMANDS,
    NESTED,
    SPILLING,
    UNOPTIMISED,
    compile_dump,
    copy_dump,
    listed_instructions,
    only,
    output,
    rows,
)
from tools import DEVICES, igcdbg

UNDECODED = re.compile("not known|malformed|undecodable|not decoded")


def check_every_command(path):
    for command in COMMANDS:
        assert not UNDECODED.search(output(command, path)), command
        assert rows(command, path) or command == "doctor"
    assert all("frame" in row for row in rows("scopes", "--frames", path))
    for variable in rows("vars", path):
        assert bool(variable["locations"]) != ("reason" in variable), variable


@pytest.fixture(params=["-g", UNOPTIMISED])
def fresh(request, device):
    return compile_dump(device, request.param, ocloc=os.environ.get("IGCDBG_OCLOC", "ocloc"))


@pytest.mark.parametrize("device", DEVICES, indirect=True)
def test_fresh_dump(fresh, device):
    dump = fresh / "dump"
    check_every_command(dump)
    kernels = {kernel["name"]: kernel for kernel in rows("list", dump)}
    assert list(kernels) == ["top", "caller"]

    listing = only(dump, "*_entry_0001.asm")
    expected = listed_instructions(listing)
    assert kernels["top"]["device"] == device
    assert f"_simd{kernels['top']['simd']}_" in listing.name
    assert kernels["top"]["instructions"] == len(expected)
    assert 0 < kernels["top"]["registers_used"] <= kernels["top"]["registers"] == 128
    assert rows("list", "--long", dump)[0].items() >= kernels["top"].items()

    code = rows("disasm", "--kernel", "top", dump)
    assert [instruction["text"] for instruction in code] == expected
    assert code[-1]["offset"] + code[-1]["size"] == listing.with_suffix(".dat").stat().st_size
    for instruction in code:
        if instruction["line"]:
            assert instruction["source"] == NESTED.splitlines()[instruction["line"] - 1].strip()

    calls = {(row["function"], row["parent"], row["call_line"]) for row in rows("scopes", dump)}
    assert calls >= {("top", None, None), ("middle", "top", 15), ("inner", "middle", 9)}
    assert "triple" in {function for function, _, _ in calls}


@pytest.mark.parametrize("device", DEVICES, indirect=True)
def test_binary_tells_what_its_dump_does(fresh, device):
    def figures(path):
        return [(row["name"], row["simd"], row["instructions"]) for row in rows("list", path)]

    def offsets(path):
        return [row["offset"] for row in rows("disasm", path)]

    binary = only(fresh / "out", "*.bin")
    assert figures(binary) == figures(fresh / "dump")
    assert offsets(binary) == offsets(fresh / "dump")
    assert not UNDECODED.search(output("disasm", binary))
    functions = {(row["kernel"], row["function"]) for row in rows("scopes", binary)}
    assert functions >= {("top", "inner"), ("top", "middle")}
    assert ("caller", "inner") not in functions
    # Beside its dump, it is the same kernels and not two more.
    assert figures(fresh) == figures(binary)


@pytest.mark.smoke
def test_inlined_frames_and_the_variables_in_registers():
    dump = compile_dump() / "dump"
    code = rows("disasm", "--kernel", "top", dump)
    sine = next(row for row in code if "math.sin" in row["text"])
    frames = output("where", "--kernel", "top", dump, hex(sine["offset"]))
    assert frames == "inner at k.cl:3\nmiddle at k.cl:9\ntop at k.cl:15\n"
    assert rows("where", "-k", "top", dump, sine["offset"])[1]["line"] == 9
    # y = native_exp2(x) is the one exponential; in SIMD32 its second half completes y.
    exponential = [row for row in code if "math.exp" in row["text"]][-1]
    destination, source = re.findall(r"r\d+\.\d+", exponential["text"])
    named = {(row["register"], row["name"], row["written"]) for row in exponential["variables"]}
    assert named >= {(destination, "y", True), (source, "x", False)}


def test_unoptimised_variables_are_in_the_frame():
    dump = compile_dump("pvc", UNOPTIMISED) / "dump"
    places = {row["name"]: row["locations"][0]["place"] for row in rows("vars", "-k", "top", dump)}
    assert re.fullmatch(r"frame \+ 0x[0-9a-f]+ \+ 4 × lane", places["z"])
    assert re.fullmatch(r"frame \+ 0x[0-9a-f]+ \+ 8 × lane", places["data"])
    (middle,) = (row for row in rows("scopes", "-f", dump) if row["function"] == "middle")
    assert {"CFA", "return address"} <= {rule["subject"] for rule in middle["frame"]}


def test_only_the_shipped_variant_is_listed(tmp_path):
    folder = compile_dump("skl", source=SPILLING)
    variants = rows("list", "--all", folder / "dump")
    assert len(variants) == len(list((folder / "dump").glob("*_entry_0001.visaasm")))
    assert {row["status"] for row in variants} == {"shipped", "retried", "abandoned"}
    (shipped,) = rows("list", folder / "dump")
    listing = only(folder / "dump", "*_1_simd8_entry_0001.asm")
    assert (shipped["simd"], shipped["retry"], shipped["status_inferred"]) == (8, 1, False)
    assert f"//.spill size {shipped['spill_bytes']}\n" in listing.read_text()

    # The binary decides: with other code in the retry's files, the first try was shipped.
    dump = copy_dump(folder, tmp_path)
    only(dump, "*_1_simd8_entry_0001.dat").write_bytes(b"\1" * 64)
    assert [row["retry"] for row in rows("list", dump)] == [0]
    only(dump, "*.progbin").unlink()
    assert [(row["retry"], row["status_inferred"]) for row in rows("list", dump)] == [(1, True)]


def test_ocloc_debug_container():
    container = only(compile_dump() / "out", "*.dbg")
    top, caller = rows("dbg", container)
    assert (top["name"], caller["name"], top["core_family"]) == ("top", "caller", 3079)
    assert container.read_bytes()[caller["elf_offset"] :].startswith(b"\x7fELF")
    assert "middle" in output("scopes", container)


def test_doctor_names_the_stage_and_the_setting():
    (finding,) = rows("doctor", "-k", "top", compile_dump(options="") / "dump")
    assert (finding["kind"], finding["stage"]) == ("no-debug-info", "IGC")
    assert "-g" in finding["cure"]
    assert "Nothing is missing" in output("doctor", compile_dump("pvc", UNOPTIMISED) / "dump")


def test_doctor_on_numba(shared):
    findings = rows("doctor", shared / "dumps/numba/devfunc/O2-dg2-noopt")
    assert any("NUMBA_DPEX_OPT=0" in finding["cure"] for finding in findings)
    findings = rows("doctor", shared / "dumps/numba/closure/O0-dg2-noopt")
    assert {finding["cure"] for finding in findings} <= {"None is needed."}
    findings = rows("doctor", shared / "dumps/numba/nodebug-outlined")
    (callee,) = (finding for finding in findings if finding["function"] == "kernel_sum")
    assert callee["stage"] == "Numba"
    assert "debug=True" in callee["cure"]


def test_reference_dumps(shared):
    dumps = shared / "dumps"
    check_every_command(dumps)
    assert len(rows("list", dumps)) == len(list(dumps.rglob("*.asm")))
    for folder, layout in [("igc-1.0.17537", "A"), ("igc-1.0.17791", "B"), ("igc-2.40", "C")]:
        assert {row["layout"] for row in rows("dbg", dumps / folder)} == {layout}
    (tile,) = rows("list", dumps / "numba/tile2d")
    assert tile["signature"].startswith("tile2d(NdItemType(2), DpnpNdArray(float32, 2d, C), ")


def test_known_answers_of_2021(shared):
    dump = shared / "dumps/dppy-2021"
    (kernel,) = rows("list", dump)
    assert (kernel["name"], kernel["device"]) == ("data_parallel_sum", "skl")
    assert (kernel["simd"], kernel["instructions"]) == (8, 129)
    assert kernel["signature"] == f"data_parallel_sum({', '.join(['array(float32, 1d, C)'] * 3)})"

    (visa,) = rows("dbg", only(dump, "*.dbg"))
    assert (len(visa["index_map"]), len(visa["variables"])) == (112, 156)
    places = {row["name"]: [at["place"] for at in row["intervals"]] for row in visa["variables"]}
    assert [places[name] for name in ("V157", "V34", "V36", "V38")] == [
        ["r41.0"],
        ["r5+16"],
        ["r6+8"],
        ["r7.0"],
    ]

    for offset, line in [(0x390, 15), (0x5C0, 15), (0x5D0, 17), (0x6B0, 17), (0x6C0, 18)]:
        assert output("where", dump, hex(offset)) == f"data_parallel_sum at sum.py:{line}\n"
    assert igcdbg("where", dump, "0x810").returncode == 2

    (gid,) = (row for row in rows("vars", dump) if row["name"] == "__ocl_dbg_gid0")
    assert gid["locations"][0]["description"] == "r18.0, 64 bits per lane"
    # A member has one row for as long as it stays, although the others move.
    text = output("vars", dump)
    for place in ("r5.2", "r6.1", "r7.0"):
        assert re.search(rf"\.data +float32 \* +0x0-0x810 +15-18 +dbg +{place}, 64 bits", text)
    (add,) = (row for row in rows("disasm", dump) if row["offset"] == 0x770)
    assert add["text"].startswith("add (8|M0) r45.0<1>:f")
    assert add["source"] == "c[i] = kernel_sum(a[i], b[i])"
