"""Faults and races of Triton's kernels, in Triton's terms."""

import json
import re
import zipfile

import pytest
from bugs import verdicts
from bugs.verdicts import TRITON_BUGS, TRITON_PROGRAM
from tools import igcdbg

CORRECT = TRITON_PROGRAM.with_name("triton_correct.py")

PEEK = """
import numpy as np, triton, triton.language as tl
@triton.jit(do_not_specialize=["offset"])
def peek(x, other, out, offset):
    tl.store(out, tl.load(x + offset))
def look(x, offset, other=np.zeros(1, np.int16)):
    try:
        peek[(1,)](x, other, np.zeros(1, np.int16), offset)
    except Exception as error:
        print(error)
    print("--")
whole = np.zeros((6, 8, 10), np.int16)
"""


def test_seeded_bugs(triton_python):
    finished = igcdbg("run", "--check-races", triton_python, TRITON_PROGRAM)
    caught = [
        bug for bug in TRITON_BUGS if verdicts.is_caught(bug, TRITON_PROGRAM, finished.stderr)
    ]
    assert caught == TRITON_BUGS, finished.stderr
    assert finished.stderr.count("igcdbg: ") == len(TRITON_BUGS) and finished.returncode == 1
    assert "failed_assertion RuntimeError" in finished.stdout


def test_without_traps_llvm_hides_the_missing_mask(triton_python):
    finished = igcdbg("run", triton_python, TRITON_PROGRAM, "missing_mask", env={"IGCDBG_TRAPS": 0})
    assert (finished.stderr, finished.stdout) == ("", "missing_mask right result\n")


@pytest.mark.parametrize("device, cases", [("bmg", []), ("dg2", ["in_place_in_a_loop"])])
def test_correct_kernels_raise_no_report(triton_python, device, cases):
    finished = igcdbg("run", "--device", device, "--check-races", triton_python, CORRECT, *cases)
    assert (finished.stderr, finished.stdout) == ("", f"{len(cases) or 9} cases are right\n")


def test_the_index_follows_the_tensors_own_strides(triton_python, tmp_path):
    cases = {
        "whole[2], 83": "x + 83, which would be x[8, 3]\n  argument 'x' is i16 of shape (8, 10)",
        "whole[0].T, 80": "x + 80, which would be x[0, 8]",
        "whole[0], -11": "x - 11, which would be x[-1, -1]",
        "whole[:, :4, :5], 80 + 47": "x + 127, which would be x[1, 4, 7]",
        "whole[0, :, ::2], 13": "x + 13, in the gap next to x[1, 1]",
        "whole[0, ::-1], 10": "x + 10, which would be x[-1, 0]",
        "np.broadcast_to(whole[0, 0], (3, 10)), 10": "x + 10, which would be x[0, 10]",
        "np.zeros(1, np.int16), 3": "x + 3, which would be x[3]\n  argument 'x' is i16 of",
        "whole[0], 2**30": "at x + 1073741824, which would be x[107374182, 4]\n  argument 'x' is",
        "whole[0], -(2**30)": "at x - 1073741824, which",
        "whole[0, :0], 3": "argument 'x' has no elements",
        "whole[0, ::-1], -70": None,
        "whole[0, :, ::2], 13, whole[0, :, 1::2]": None,
        "np.lib.stride_tricks.as_strided(whole, (4, 3), (10, 6)), 11": None,
        "np.lib.stride_tricks.as_strided(whole, (4, 3), (10, 6)), 12": "x + 12, in the gap",
    }
    (tmp_path / "peek.py").write_text(PEEK + "".join(f"look({case})\n" for case in cases))
    reports = igcdbg("run", "--raise", triton_python, tmp_path / "peek.py").stdout.split("--\n")
    for report, expected in zip(reports[:-1], cases.values(), strict=True):
        assert expected in report if expected else not report, report


def replay_edited(capture, path, keys):
    with zipfile.ZipFile(capture) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            if name.endswith("manifest.json"):
                manifest = json.loads(data)
                manifest["launches"][0]["arguments"][0]["tensor"].update(keys)
                data = json.dumps(manifest)
            new.writestr(name, data)
    return igcdbg("run", "--replay", path)


def test_a_replay_reports_the_same_and_refuses_a_damaged_tensor(triton_python, tmp_path):
    capture = tmp_path / "stride.zip"
    igcdbg("run", "--capture", capture, triton_python, TRITON_PROGRAM, "wrong_stride")
    replayed = igcdbg("run", "--replay", capture)
    assert verdicts.is_caught(TRITON_BUGS[1], TRITON_PROGRAM, replayed.stderr), replayed.stderr
    for keys, message in [
        ({"shape": [4, 100]}, "do not fit its memory"),
        ({"shape": [2**62, 2**62], "strides": [2**62, -(2**63)]}, "do not fit its memory"),
        ({"strides": [4]}, "equally long"),
        ({"item_size": 0}, "'item_size' is 0"),
    ]:
        finished = replay_edited(capture, tmp_path / "bad.zip", keys)
        assert message in finished.stderr and finished.returncode in (1, 2)


def test_gdb_stops_at_a_failed_assertion(triton_python):
    (line,) = verdicts.marked_lines(TRITON_PROGRAM, "failed_assertion")
    words = ["-batch", "-ex", "run", "-ex", "bt", "--args", triton_python, TRITON_PROGRAM]
    finished = igcdbg("gdb", "--optimized", *words, "failed_assertion")
    output = finished.stdout + finished.stderr
    assert "failed: no such bin\n  in program id (1, 0, 0)" in output and "SIGABRT" in output
    assert re.search(rf"#0 .*failed_assertion .*triton_bugs.py:{line}\n", finished.stdout)


ATTENTION = """
import numpy as np, triton, triton.language as tl
@triton.jit
def fetch(block):
    return tl.load(block, boundary_check=(0, 1))  # v
@triton.jit
def attend(q, k, v, out, sums, pairs, n):
    keys = tl.make_block_ptr(k, (32, n), (1, 32), (0, 0), (32, 32), (0, 1))
    values = tl.make_block_ptr(v, (n, 32), (32, 1), (0, 0), (32, 32), (1, 0))
    x = tl.load(tl.make_block_ptr(q, (n, 32), (32, 1), (32, 0), (32, 32), (1, 0)))  # q
    total = tl.zeros((32, 32), tl.float32)
    for _ in range(0, n, 32):
        y = tl.load(keys, boundary_check=(0, 1))  # k
        scores = tl.dot(x, y)
        scores -= tl.max(scores, 1)[:, None]
        total = tl.dot(scores.to(tl.float16), fetch(values), total)
        keys, values = tl.advance(keys, (0, 32)), tl.advance(values, (32, 0))
    tl.store(tl.make_block_ptr(out, (n, 32), (32, 1), (32, 0), (32, 32), (1, 0)), total)  # out
    tl.atomic_add(sums + tl.arange(0, 4), 1.0)  # sums
    tl.store(pairs + 2 * tl.arange(0, 64), 1.0)
    tl.store(pairs + 2 * tl.arange(0, 64) + 1, 2.0)  # pairs
tensors = [np.ones((48, 32), kind) for kind in "eeef"]
attend[(1,)](*tensors, np.zeros(3, np.float16), np.zeros(127, np.float32), 64)
"""


def test_each_access_has_its_own_line(triton_python, tmp_path):
    (tmp_path / "attend.py").write_text(ATTENTION)
    reports = igcdbg("run", triton_python, tmp_path / "attend.py").stderr
    found = re.findall(r"would be (\w+)(\[.*\])\n.*\n.*\n +#0 (\S+) at \S+:(\d+)", reports)
    lines = {line.rpartition("# ")[2]: n for n, line in enumerate(ATTENTION.split("\n"), 1)}
    assert sorted(found) == [
        ("k", "[48, 0]", "attend", str(lines["k"])),
        ("out", "[48, 0]", "attend", str(lines["out"])),
        ("pairs", "[127]", "attend", str(lines["pairs"])),
        ("q", "[48, 0]", "attend", str(lines["q"])),
        ("sums", "[3]", "attend", str(lines["sums"])),
        ("v", "[48, 0]", "fetch", str(lines["v"])),
    ], reports


LONE_DOT = """
import numpy as np, triton, triton.language as tl
@triton.jit
def square(a, out):
    x = tl.load(tl.make_block_ptr(a, (32, 32), (32, 1), (0, 0), (32, 32), (1, 0)))
    y = tl.load(tl.make_block_ptr(a, (32, 32), (32, 1), (0, 0), (32, 32), (1, 0)))
    product = tl.dot(x, y)
    tl.store(tl.make_block_ptr(out, (32, 32), (32, 1), (0, 0), (32, 32), (1, 0)), product)
square[(1,)](np.ones((32, 32), np.float16), np.ones((32, 32), np.float32))
"""


def test_a_dot_that_is_only_its_dpas_has_a_line(triton_python, tmp_path):
    (tmp_path / "square.py").write_text(LONE_DOT)
    words = ["-batch", "-ex", "break square.py:7", "-ex", "run", "--args", triton_python]
    finished = igcdbg("gdb", "--optimized", *words, tmp_path / "square.py")
    assert re.search(r"hit Breakpoint 1, square .*square.py:7\n", finished.stdout), finished.stdout
