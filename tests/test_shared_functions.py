"""Functions that two kernels call, which IGC compiles apart from both. The values are worked out
by hand."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from dumps import UNOPTIMISED, compile_dump, only, rows
from oneapi.remote import connect
from oneapi.symbols import Symbols
from test_oneapi_protocol import link, run_to, stack, swap, unrepaired
from tools import OPENCL_PYTHON, igcdbg

SOURCE = """\
int bump(global int *out, int x)
{
    int next = x + 1;
    out[x] = next;
    return next;
}
int twice(global int *out, int x)
{
    int y = 2 * x;
    return bump(out, y);
}
kernel void top(global int *out)
{
    int i = get_global_id(0);
    twice(out, i);
}
kernel void caller(global int *out) { twice(out, 7); }
kernel void alone(global int *out) { *out = 7; }
"""
PROGRAM = """\
import pyopencl as cl
context = cl.create_some_context(interactive=False)
queue, out = cl.CommandQueue(context), cl.Buffer(context, 0, 28)
program = cl.Program(context, open(__file__[:-2] + "cl").read()).build("-cl-opt-disable")
program.top(queue, (4,), None, out)
program.caller(queue, (1,), None, out)
"""
DUMMY = "Intel_Symbol_Table_Void_Program"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    (folder / "k.cl").write_text(SOURCE)
    (folder / "k.py").write_text(PROGRAM)
    return folder / "k.py"


@pytest.mark.parametrize("device", ["pvc", "skl", "bmg-igc2"], indirect=True)
def test_a_live_session_stops_there_from_each_kernel(program, device):
    looks = ["print next", "up", "print y", "up", "bt -1"]
    commands = ["break k.cl:4 if x >= 6", "run", *looks, "print i", "continue", *looks]
    options = [word for command in commands for word in ("-ex", command)]
    shown = igcdbg("gdb", "--device", device, "-batch", *options, "--args", OPENCL_PYTHON, program)
    assert re.findall(r"^\$\d+ = (.*)", shown.stdout, re.M) == ["7", "6", "3", "15", "14"]
    assert re.search(r"in top .* at k.cl:15\n.*in caller .* at k.cl:17\n", shown.stdout, re.S)


def test_a_fault_there_has_its_frames(program):
    report = igcdbg("run", OPENCL_PYTHON, program, cwd=program.parent).stderr
    assert "#0 bump at k.cl:4\n    #1 twice at k.cl:10\n    #2 caller at k.cl:17\n" in report


def zebin_dump(ocloc="ocloc"):
    return compile_dump("pvc", UNOPTIMISED, SOURCE, ocloc, ("--format", "zebin"))


def variables(*arguments):
    return {(row["kernel"], row["function"], row["name"]) for row in rows("vars", *arguments)}


def test_a_dump_has_them_once_and_they_are_no_kernel():
    dump = zebin_dump() / "dump"
    assert [row["name"] for row in rows("list", dump)] == ["top", "caller", "alone"]
    shared = {(DUMMY, "twice", "y"), (DUMMY, "bump", "next")}
    assert shared < variables(dump) and shared < variables("--kernel", "caller", dump)
    assert variables("--kernel", "alone", dump) == {("alone", "alone", "out")}
    shown = igcdbg("gdb", "-batch", "-ex", "break twice", "--dump", dump).stdout
    assert re.search(r"Breakpoint 1 at 0x\w+: file k.cl, line 9\.", shown)


def test_a_zebin_has_them(igc2):
    assert (DUMMY, "twice", "y") in variables(only(zebin_dump(igc2), "out/*.bin"))


def check_frames(remote, symbols):
    frames = bump, twice, top = run_to(remote, symbols, 4)
    assert stack(frames) == [("bump", 4), ("twice", 10), ("top", 15)]
    assert (bump.value("next", 3), twice.value("y", 3), top.value("i", 3)) == (7, 6, 3)


def test_gdb_oneapi_gets_them(tmp_path, program):
    with connect(tmp_path, OPENCL_PYTHON) as remote:
        remote.start(program)
        check_frames(remote, Symbols(remote.image))


def test_the_swap_on_the_emulator(tmp_path, program):
    with unrepaired(tmp_path) as remote:
        remote.start(program)
        (path,) = re.findall(r"add-symbol-file (\S+)", swap(remote, tmp_path / "dumps")[0])
        check_frames(remote, Symbols(Path(path).read_bytes()))


@pytest.mark.parametrize("compiler", ["ocloc", "igc2"])
def test_the_swap_of_a_zebin_repairs_their_section(request, compiler):
    folder = zebin_dump(request.getfixturevalue(compiler) if compiler == "igc2" else compiler)
    address = 0xFFFF8000FFF00000
    image, addresses = link(only(folder, "out/*.bin").read_bytes(), address)
    target = SimpleNamespace(address=address, image_range=(64, 64 + len(image)))
    target.read = lambda *_: image
    changes, answer = swap(target, folder / "dump")
    files = [Symbols(Path(f).read_bytes()) for f in re.findall(r"add-symbol-file (\S+)", changes)]
    (shared,) = [symbols for symbols in files if symbols.base == addresses[DUMMY]]
    assert {b"twice", b"bump"} <= {die.attributes["DW_AT_name"].value for die in shared.functions}
    assert "repaired the debug information of the functions that kernels share" in answer
