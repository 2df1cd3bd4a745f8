"""What gdb-oneapi is sent and the files that it is given, with no such GDB. The lines are those of
oneapi/kernels.cl, and the values are worked out by hand."""

import io
import os
import re
import struct
from pathlib import Path
from types import SimpleNamespace

import pytest
from dumps import UNOPTIMISED, compile_dump, only
from elftools.elf.elffile import ELFFile
from oneapi.remote import connect, number
from oneapi.symbols import ABSENT, Symbols
from tools import BUILD, NUMBA_PYTHON, OPENCL_PYTHON, ROOT, SAMPLES, igcdbg, run

LAUNCH = ROOT / "tests/oneapi/launch.py"
KNOWN_DEVICES = ["pvc", "dg2"]


def run_to(remote, symbols, line):
    """Returns the frames at the first stop there, and leaves no breakpoint."""
    address = symbols.address_of(line)
    remote.flip_breakpoint(address)
    assert remote.ask("vCont;c") == f"T05swbreak:;thread:{remote.thread(1)};"
    assert remote.pc() == address
    remote.flip_breakpoint(address)
    return symbols.frames(remote)


def stack(frames):
    return [(frame.name, frame.line) for frame in frames]


def check_lengths(remote, symbols):
    frames = square, length, kernel = run_to(remote, symbols, 6)
    assert stack(frames) == [("square", 6), ("squared_length", 11), ("lengths", 30)]
    width = symbols.unit.attributes[0x2400].value
    assert remote.active_lanes() == [lane for lane in range(width) if lane % 4 != 1]
    for lane in remote.active_lanes():
        assert square.value("product", lane) == lane * lane
        assert length.value("y", lane) == lane + 100
        assert kernel.value("i", lane) == lane


@pytest.mark.parametrize(
    ("device", "pci_id", "grf_bits"), [("pvc", "0x0bd5", "512"), ("dg2", "0x56a0", "256")]
)
def test_the_target_is_an_intel_gpu(tmp_path, device, pci_id, grf_bits):
    with connect(tmp_path, "--device", device, OPENCL_PYTHON) as remote:
        assert {"multi-address-space+", "vAck:in-memory-library+"} <= set(remote.features)
        target = remote.document("features", "target.xml")
    assert target.find("architecture").text == "intelgt"
    assert target.find("device").get("vendor-id") == "0x8086"
    assert target.find("device").get("target-id") == pci_id
    sets = {f.get("name").removeprefix("org.gnu.gdb.intelgt."): f for f in target.iter("feature")}
    assert {"grf", "ce", "sr", "cr", "sba"} <= set(sets)
    general = [(r.get("name"), r.get("bitsize")) for r in sets["grf"].iter("reg")]
    assert general == [(f"r{index}", grf_bits) for index in range(128)]


def test_a_device_that_it_does_not_know_gets_the_stock_dialect(tmp_path):
    with connect(tmp_path, "--device", "tgllp", OPENCL_PYTHON) as remote:
        assert "ConditionalBreakpoints+" in remote.features
        assert "qXfer:features:read+" not in remote.features
    assert "gdb-oneapi does not know tgllp" in remote.output


def test_unrepaired_needs_that_gdb():
    result = igcdbg("gdb", "--unrepaired", OPENCL_PYTHON)
    assert result.returncode == 2
    assert "--unrepaired needs --gdb gdb-oneapi" in result.stderr


@pytest.mark.parametrize("device", [*KNOWN_DEVICES, "bmg-igc2"], indirect=True)
def test_calls_and_lanes(tmp_path, device):
    with connect(tmp_path, "--device", device, OPENCL_PYTHON) as remote:
        remote.start(LAUNCH, "lengths")
        symbols = Symbols(remote.image)
        check_lengths(remote, symbols)

        # The selected thread moves by one instruction.
        before = remote.pc()
        length = 8 if number(remote.read(before, 4)) >> 29 & 1 else 16
        assert remote.ask(f"vCont;s:{remote.thread(1)}") == f"T05thread:{remote.thread(1)};"
        assert remote.pc() == before + length
        assert remote.ask("vCont;c").startswith("W00")
    assert "lengths = 10000 0 10408 10618 10832 0 11272 11498\n" in remote.output
    assert remote.console == ""


def test_recursion(tmp_path):
    with connect(tmp_path, OPENCL_PYTHON) as remote:
        remote.start(LAUNCH, "triangles")
        frames = run_to(remote, Symbols(remote.image), 21)
        assert stack(frames) == [("sum_to", 21), *[("sum_to", 20)] * 2, ("triangles", 47)]
        assert remote.active_lanes()[:2] == [3, 7]
        assert [frame.value("n", 7) for frame in frames[:-1]] == [1, 2, 3]


@pytest.mark.parametrize("device", KNOWN_DEVICES)
def test_local_memory_and_work_items(tmp_path, device):
    with connect(tmp_path, "--device", device, OPENCL_PYTHON) as remote:
        remote.start(LAUNCH, "mirror")
        symbols = Symbols(remote.image)
        remote.flip_breakpoint(symbols.address_of(41))
        # Each hardware thread stops once, and goes on past the breakpoint that stays in place.
        width = symbols.unit.attributes[0x2400].value
        stops = [remote.ask("vCont;c") for _ in range(32 // width + 1)]
        assert len(set(stops[:-1])) == len(remote.document("threads")) == 32 // width

        (frame,) = symbols.frames(remote)
        assert frame.value("tile", 0, "32i") == tuple(range(32, 64))
        assert remote.read(4 * 5, 4, "@1") == struct.pack("i", 37)

        registers = remote.registers()
        header = struct.unpack_from("8I", registers["r0"])
        arguments = remote.read(number(registers["genstbase"]) + (header[0] & ~63), 104)
        assert (header[1], header[6], header[7]) == (1, 0, 0)
        assert struct.unpack_from("3xB3I3Q", arguments) == (width, 32, 1, 1, 64, 1, 1)


def test_writes_reach_the_kernel_and_bad_packets_are_refused(tmp_path):
    with connect(tmp_path, OPENCL_PYTHON) as remote:
        assert remote.ask("vCont;c") == "E01"
        remote.start(LAUNCH, "mirror")
        run_to(remote, Symbols(remote.image), 41)
        assert remote.write(4 * 30, struct.pack("i", 77), "@1") == "OK"

        size = len(remote.registers()["r100"])
        assert remote.ask(f"P64={'ab' * size}") == "OK"
        assert remote.registers()["r100"] == b"\xab" * size

        for packet in ["m900000,4", "m7fffff@1,4", "M10,4:00", "P64=00", "Pffff=00", "Tp1.ff", "m"]:
            assert remote.ask(packet) == "E01", packet
        assert remote.write(remote.address, b"\xff" * 16) == "E01"
        assert remote.write(remote.image_range[0], b"x") == "E01"
        assert remote.ask("vCont;c").startswith("W00")
    assert "mirror = 31 77 29 28 " in remote.output


def test_a_bad_access_stops_its_thread(tmp_path):
    with connect(tmp_path, OPENCL_PYTHON) as remote:
        remote.start(LAUNCH, "stray")
        assert remote.ask("vCont;c") == f"T0bthread:{remote.thread(1)};"
        assert stack(Symbols(remote.image).frames(remote)) == [("stray", 53)]


def unrepaired(folder, device="pvc", python=OPENCL_PYTHON):
    options = ["--device", device, "--unrepaired", "--dump-dir", folder / "dumps"]
    return connect(folder, *options, python)


def repair(folder, remote):
    options = ["--for", "gdb-oneapi", "--address", hex(remote.address), "-o", folder / "kernel.elf"]
    igcdbg("repair", folder / "dumps", *options, check=True)
    return (folder / "kernel.elf").read_bytes()


@pytest.mark.parametrize("device", KNOWN_DEVICES)
def test_repair_writes_a_linked_file_for_the_running_kernel(tmp_path, device):
    with unrepaired(tmp_path, device) as remote:
        remote.start(LAUNCH, "lengths")
        assert b"igcdbg" not in Symbols(remote.image).unit.attributes["DW_AT_producer"].value
        image = repair(tmp_path, remote)
        symbols = Symbols(image)
        assert (symbols.elf["e_type"], number(image[18:20])) == ("ET_EXEC", 205)
        (segment,) = symbols.elf.iter_segments("PT_LOAD")
        assert segment["p_vaddr"] == remote.address
        assert segment.data() == remote.read(remote.address, segment["p_memsz"])
        check_lengths(remote, symbols)


@pytest.mark.parametrize("device", ["pvc", "dg2-igc2"], indirect=True)
def test_arguments_and_the_index_are_found_in_the_payload(tmp_path, monkeypatch, device):
    # Numba's own code, as a real GPU gets it. In the default build every variable has a home.
    monkeypatch.setenv("IGCDBG_PYTHON", "0")
    with unrepaired(tmp_path, device, NUMBA_PYTHON) as remote:
        remote.start(SAMPLES / "two_levels.py")
        symbols = Symbols(repair(tmp_path, remote))
        remote.flip_breakpoint(symbols.address_of(24))
        remote.ask("vCont;c")
        assert remote.ask("vCont;c") == f"T05swbreak:;thread:{remote.thread(2)};"
        frame = symbols.frames(remote)[0]

        def from_payload(name):
            """Such a location holds anywhere. It begins by reading r0."""
            entries = [bytes(entry.loc_expr) for entry in frame.locations(name)]
            return frame.evaluate(next(e for e in entries if e.startswith(b"\x10\x10")), lane=2)[1]

        count, item_size, data, length, stride = struct.unpack("5Q", from_payload("ys"))
        assert (count, item_size, length, stride) == (20, 4, 20, 4)
        if device == "pvc":
            assert struct.unpack("2f", remote.read(data, 8)) == (100, 101)
            assert number(from_payload("i")) == symbols.unit.attributes[0x2400].value + 2
        else:
            # IGC 2 passes the pointers as inline data, which is not in memory.
            assert data == number(ABSENT * 8)


def swap(remote, dumps):
    """Plays GDB's part of igcdbg-repair. Returns GDB's commands: changes, then answer."""
    image = "{:#x}-{:#x}".format(*remote.image_range)
    library = f"{remote.address:#x} {remote.address + 16:#x} Yes <in-memory@{image}>"
    state = f"@inferior 1\n@on-load 0\n@libraries\n{library}\n"

    def step(name):
        command = [BUILD / "igcdbg-swap", name, "repair"]
        result = run(*command, input=state, env={"IGC_DumpToCustomDir": dumps})
        assert result.returncode == 0, result.stderr
        folder = Path(f"/tmp/igcdbg-gdb-{os.getpid()}")
        return (folder / "changes").read_text(), (folder / "answer").read_text()

    path, begin, end = step("fetch")[1].removeprefix("dump binary memory ").split()
    Path(path).write_bytes(remote.read(int(begin, 16), int(end, 16) - int(begin, 16)))
    return step("swap")


def test_the_swap_takes_only_the_dump_of_the_loaded_build(tmp_path):
    (tmp_path / "other").mkdir()
    with unrepaired(tmp_path / "other") as remote:
        remote.start(LAUNCH, "lengths", "-DOFFSET=101")
    with unrepaired(tmp_path) as remote:
        remote.start(LAUNCH, "lengths")
        for folder, reason in [("other/dumps", "no dump of this build"), ("none", "No such file")]:
            changes, answer = swap(remote, tmp_path / folder)
            assert changes == ""
            assert re.search(f"stays as it was: .*{reason}", answer)

        changes, answer = swap(remote, tmp_path / "dumps")
        assert "repaired the debug information of lengths" in answer
        (path,) = re.findall(r"^nosharedlibrary\n.*add-symbol-file (\S+)", changes, re.S | re.M)
        check_lengths(remote, Symbols(Path(path).read_bytes()))


def link(zebin, address):
    """As a driver hands a module over: each kernel 64 KiB after the last, and a segment."""
    image, elf = bytearray(zebin), ELFFile(io.BytesIO(zebin))
    addresses = {}
    for index, section in enumerate(elf.iter_sections()):
        if section.name.startswith(".text."):
            at = addresses[section.name.removeprefix(".text.")] = address + (len(addresses) << 16)
            struct.pack_into("Q", image, elf["e_shoff"] + index * elf["e_shentsize"] + 16, at)
    struct.pack_into("H", image, 16, 2)  # ET_EXEC
    struct.pack_into("Q", image, 32, len(image))  # e_phoff
    struct.pack_into("2H", image, 54, 56, 1)  # e_phentsize, e_phnum
    size = len(addresses) << 16
    return image + struct.pack("2I6Q", 1, 5, 0, address, address, 0, size, 64), addresses


@pytest.mark.parametrize("compiler", ["ocloc", "igc2"])
def test_the_swap_repairs_each_kernel_of_a_zebin(request, compiler):
    ocloc = request.getfixturevalue(compiler) if compiler == "igc2" else compiler
    folder = compile_dump("pvc", UNOPTIMISED, ocloc=ocloc, extra=("--format", "zebin"))
    address = 0xFFFF8000FFF00000
    image, addresses = link(only(folder, "out/*.bin").read_bytes(), address)
    target = SimpleNamespace(address=address, image_range=(64, 64 + len(image)))
    target.read = lambda *_: image
    changes, answer = swap(target, folder / "dump")
    files = re.findall(r"add-symbol-file (\S+)", changes)
    found = [Symbols(Path(file).read_bytes()) for file in files]
    assert [symbols.base for symbols in found] == list(addresses.values()), answer
    names = [{die.attributes["DW_AT_name"].value for die in s.functions} for s in found]
    expected = {"top": {b"top", b"middle", b"inner"}, "caller": {b"caller", b"triple"}}
    assert all(expected[kernel] <= has for kernel, has in zip(addresses, names, strict=True))
