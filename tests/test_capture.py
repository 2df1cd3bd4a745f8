"""run --capture, run --replay and gdb --replay; and captures that must be refused."""

import json
import shutil
import stat
import struct
import zipfile

import numpy as np
import pytest
from bugs.verdicts import OPENCL_PROGRAM
from tools import NUMBA_PYTHON, OPENCL_PYTHON, ROOT, SAMPLES, igcdbg

# Of samples/opencl_sum.py, under the neutral folder /src. It must replay for ever.
VERSION_1 = ROOT / "tests" / "captures" / "version-1.zip"
NO_TOOLS = {"PATH": "/nonexistent", "IGCDBG_OCLOC": "/nonexistent"}

PROGRAM = '''
import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, """
global int calls = 100;
kernel void count(global int *out, int step) { out[atomic_add(&calls, step) % 4] += step; }
kernel void follow(global ulong *links, global int *out) {
    out[0] = *(global int *)links[0];
    printf("found %d\\\\n", out[0]);
}
""").build("-cl-std=CL2.0")
out = cl.Buffer(context, 0, 16)
secret = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.frombuffer(b"unrelated", "u1"))
for step in (1, 2, 3):
    program.count(queue, (4,), (1,), out, np.int32(step))
target = cl.fsvm_empty(context, 1, np.int32)
target[0] = 42
links = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.uint64([target.ctypes.data]))
program.follow(queue, (1,), None, links, out)
'''


def replay(capture, *options, **keywords):
    return igcdbg("run", *options, "--replay", capture, env=NO_TOOLS, **keywords)


def read_capture(path):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return json.loads(files.pop("manifest.json")), files


def write_capture(path, manifest, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        for name, contents in files.items():
            archive.writestr(name, contents)


@pytest.fixture
def capture_program(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def capture(*options):
        command = ["--capture", "c.zip", *options, OPENCL_PYTHON, "program.py"]
        return igcdbg("run", *command, cwd=tmp_path)

    return capture


def test_variables_pointers_and_printf_are_replayed(tmp_path, capture_program):
    assert "captured 4 launches" in capture_program().stderr
    finished = replay(tmp_path / "c.zip")
    assert "found 42\nfollow, launch 1: identical" in finished.stdout
    assert finished.stdout.endswith("4 of 4 launches identical to the capture\n")
    assert finished.returncode == 0
    assert b"unrelated" not in read_capture(tmp_path / "c.zip")[1].values()


def test_one_launch_is_chosen_by_kernel_and_count(tmp_path, capture_program):
    assert capture_program("--kernel", "count", "--launch", "2").returncode == 0
    manifest, files = read_capture(tmp_path / "c.zip")
    (launch,) = manifest["launches"]
    assert (launch["kernel"], launch["number"]) == ("count", 2)
    assert launch["arguments"][1] == {"name": "step", "bytes": [2, 0, 0, 0]}
    out = launch["memory"][0]
    assert np.frombuffer(files[out["before"]], np.int32).tolist() == [1, 1, 1, 1]
    assert np.frombuffer(files[out["after"]], np.int32).tolist() == [5, 1, 5, 1]
    assert replay(tmp_path / "c.zip").returncode == 0


def test_an_earlier_capture_stays_when_no_launch_is_chosen(tmp_path, capture_program):
    shutil.copy(VERSION_1, tmp_path / "c.zip")
    finished = capture_program("--kernel", "count", "--launch", "4")
    assert finished.returncode == 2 and "count: 3\n  follow: 1" in finished.stderr
    assert (tmp_path / "c.zip").read_bytes() == VERSION_1.read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.zip", "program.py"]


def test_only_a_capture_is_replaced(tmp_path, capture_program):
    write_capture(tmp_path / "c.zip", {}, {"thesis.tex": b"mine"})
    assert "c.zip exists and is no capture" in capture_program().stderr
    assert read_capture(tmp_path / "c.zip")[1] == {"thesis.tex": b"mine"}
    shutil.copy(VERSION_1, tmp_path / "c.zip")
    assert capture_program().returncode == 0
    assert len(read_capture(tmp_path / "c.zip")[0]["launches"]) == 4


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (["--capture", "/nonexistent/c.zip", "true"], "cannot write /nonexistent/c.zip"),
        (["--capture", "notes.txt", "true"], "notes.txt exists and is no capture"),
        (["--capture", ".", "true"], "not a regular file"),
        (["--kernel", "k", "true"], "go with --capture"),
        (["--capture", "c.zip", "--launch", "0", "true"], "counted from 1"),
        (["--replay", VERSION_1, "true"], "--replay takes no program"),
        (["--replay", VERSION_1, "--device", "skl"], "holds code for pvc"),
        (["--replay", "missing.zip"], "cannot replay missing.zip: No such file"),
        (["--replay", "notes.txt"], "not a capture"),
    ],
)
def test_bad_usage(tmp_path, arguments, complaint):
    (tmp_path / "notes.txt").write_text("mine")
    finished = igcdbg("run", *arguments, cwd=tmp_path)
    assert finished.returncode == 2 and complaint in finished.stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_replay_gives_the_same_reports(tmp_path):
    command = ["--check-races", "--capture", tmp_path / "c.zip", OPENCL_PYTHON, OPENCL_PROGRAM]
    reports, _ = igcdbg("run", *command).stderr.split("igcdbg: captured")
    finished = replay(tmp_path / "c.zip", "--check-races")
    assert "has been freed" in reports and finished.stderr == reports
    assert finished.returncode == 1


def test_gdb_shows_the_captured_source_of_a_python_kernel(tmp_path):
    sender = tmp_path / "my café"
    sender.mkdir()
    settings = {"NUMBA_OPT": 0, "NUMBA_DPEX_OPT": 0}
    shutil.copy(SAMPLES / "sum.py", sender)
    igcdbg("run", "--capture", "../c.zip", NUMBA_PYTHON, "sum.py", cwd=sender, env=settings)
    (sender / "sum.py").write_text("# changed\n" * 30)
    commands = ["break sum.py:8 if left == 3", "run", "bt", "continue"]
    options = [word for command in commands for word in ("-ex", command)]
    shown = igcdbg("gdb", "-batch", *options, "--replay", "c.zip", cwd=tmp_path).stdout
    assert "kernel_sum (left=3, right=1)" in shown and "8\t    total = left + right" in shown
    assert "data_parallel_sum, launch 1: identical" in shown and "exited normally" in shown


def test_version_1_still_replays():
    finished = replay(VERSION_1)
    assert finished.stdout.startswith("data_parallel_sum, launch 1: identical (120 bytes)\n")
    assert finished.returncode == 0


def test_other_results_are_a_finding(tmp_path):
    manifest, files = read_capture(VERSION_1)
    name = manifest["launches"][0]["memory"][2]["after"]
    files[name] = files[name][:6] + b"\x11" + files[name][7:]
    write_capture(tmp_path / "c.zip", manifest, files)
    finished = replay(tmp_path / "c.zip")
    assert "1 of 40 bytes in the allocation of argument 'c'" in finished.stdout
    assert "at offset 6, is 0x00 and was 0x11" in finished.stdout and finished.returncode == 1


def assert_refused(folder, complaint):
    temporary = folder / "tmp"
    temporary.mkdir(exist_ok=True)
    finished = igcdbg("run", "--replay", "c.zip", cwd=folder, env={"TMPDIR": temporary})
    assert finished.returncode == 2 and complaint in finished.stderr, finished.stderr
    assert sorted(path.name for path in folder.rglob("*")) == ["c.zip", "tmp"]


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.999])
def test_a_cut_capture_is_refused(tmp_path, kept):
    whole = VERSION_1.read_bytes()
    (tmp_path / "c.zip").write_bytes(whole[: int(kept * len(whole))])
    assert_refused(tmp_path, "cut short" if kept else "empty")


def test_a_damaged_capture_is_refused(tmp_path):
    damaged = bytearray(VERSION_1.read_bytes())
    damaged[500] ^= 0x10
    (tmp_path / "c.zip").write_bytes(damaged)
    assert_refused(tmp_path, "cannot replay c.zip")


LINK = zipfile.ZipInfo("sources/link")
LINK.external_attr = (stat.S_IFLNK | 0o777) << 16


@pytest.mark.parametrize(
    "name, complaint",
    [
        ("../escaped", "climbs out"),
        ("sources/../../escaped", "climbs out"),
        ("{folder}/escaped", "is an absolute path"),
        ("sources/" + "a/" * 100 + "b", "nested too deep"),
        (LINK, "is a link"),
    ],
)
def test_names_that_lead_elsewhere_are_refused(tmp_path, name, complaint):
    manifest, files = read_capture(VERSION_1)
    name = name.format(folder=tmp_path) if isinstance(name, str) else name
    write_capture(tmp_path / "c.zip", manifest, {**files, name: b".."})
    assert_refused(tmp_path, complaint)


@pytest.mark.parametrize("size, complaint", [(2**31, "over the limit"), (10, "c.zip")])
def test_a_file_of_another_size_than_it_claims_is_refused(tmp_path, size, complaint):
    manifest, files = read_capture(VERSION_1)
    write_capture(tmp_path / "c.zip", manifest, {**files, "sources/big": bytes(123_456)})
    whole = (tmp_path / "c.zip").read_bytes()
    (tmp_path / "c.zip").write_bytes(
        whole.replace(*(struct.pack("<I", n) for n in (123_456, size)))
    )
    assert_refused(tmp_path, complaint)


@pytest.mark.parametrize(
    "path, value, complaint",
    [
        (["version"], 2, "version 2"),
        (["device"], "gtx", "'gtx' is not an emulated device"),
        (["window"], "0x0", "device memory cannot be at"),
        (["launches", 0, "module"], 2, "'module' is 2"),
        (["launches", 0, "kernel_index"], 9, "no such kernel"),
        (["launches", 0, "local_size"], [0, 1, 1], "whole work-groups"),
        (["launches", 0, "arguments"], [], "arguments are missing"),
        (["launches", 0, "memory", 0, "size"], 2**40, "'size' is"),
        (["launches", 0, "memory", 0, "size"], 44, "the manifest says 44"),
        (["launches", 0, "memory", 0, "address"], "0x10", "outside the window"),
        (["launches", 0, "memory", 0, "address"], "0x200000010001", "out of place"),
        (["launches", 0, "memory", 0, "before"], "memory/../../x", "climbs out"),
        (["launches", 0, "memory", 0, "before"], "memory/x", "lacks the file"),
    ],
)
def test_a_wrong_manifest_is_refused(tmp_path, path, value, complaint):
    manifest, files = read_capture(VERSION_1)
    record = manifest
    for key in path[:-1]:
        record = record[key]
    record[path[-1]] = value
    write_capture(tmp_path / "c.zip", manifest, files)
    assert_refused(tmp_path, complaint)
