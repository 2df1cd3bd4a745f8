"""Real GDB on the samples. Expected values are worked out by hand from each sample's inputs."""

import re

from tools import NUMBA_PYTHON, OPENCL_PYTHON, SAMPLES, igcdbg


def debug(sample, *commands, python=NUMBA_PYTHON):
    """Returns what each command printed."""
    words = [word for command in commands for word in ("-ex", r"echo @@\n", "-ex", command)]
    result = igcdbg("gdb", "-nx", "-batch", *words, "--args", python, sample, cwd=SAMPLES)
    assert "?? ()" not in result.stdout
    assert "rror" not in result.stderr
    return result.stdout.split("@@\n")[1:]


def frames(backtrace):
    return re.findall(r"^#\d+ +(?:0x\w+ in )?(.*)$", backtrace, re.MULTILINE)


def values(listing):
    return dict(re.findall(r"^(\w+) = (.*)$", listing, re.MULTILINE))


def test_nested_function_and_a_second_run():
    out = debug(
        "sum.py",
        "break sum.py:8 if left == 3",
        "run",
        "bt",
        "next",
        "info locals",
        "up",
        "print a.data[5]",
        "print i",
        "continue",
        "run",
        "info args",
    )
    assert frames(out[2]) == [
        "kernel_sum (left=3, right=1) at sum.py:8",
        "data_parallel_sum (a=..., b=..., c=...) at sum.py:15",
    ]
    assert values(out[4]) == {"total": "4"}
    assert (out[6], out[7]) == ("$1 = 5\n", "$2 = 3\n")
    assert "c = [ 1.  2.  3.  4.  5.  6.  7.  8.  9. 10.]" in out[8]
    assert "exited normally" in out[8]
    assert values(out[10]) == {"left": "3", "right": "1"}


def test_every_work_item_stops_two_calls_deep():
    out = debug("two_levels.py", "break square", "run", *["bt", "continue"] * 40)
    seen = [frames(backtrace) for backtrace in out[2::2]]
    assert sorted(seen) == sorted(
        [
            f"square (value={value}) at two_levels.py:10",
            f"squared_length (x={i}, y={i + 100}) at two_levels.py:{line}",
            "lengths (xs=..., ys=..., out=...) at two_levels.py:24",
        ]
        for i in range(20)
        for value, line in ((i, 16), (i + 100, 17))
    )
    assert "exited normally" in out[-1]


def test_step_and_finish_stay_on_one_work_item():
    out = debug(
        "two_levels.py",
        "tbreak two_levels.py:24 if i == 18",
        "run",
        "step",
        "step",
        "finish",
        "next",
        "next",
        "info locals",
    )
    assert "squared_length (x=18, y=118) at two_levels.py:16" in out[2]
    assert "square (value=18) at two_levels.py:10" in out[3]
    assert "squared_length (x=18, y=118) at two_levels.py:16" in out[4]
    assert values(out[7]) == {"across": "324", "up": "13924"}


def test_only_the_work_items_that_take_a_branch_stop_in_it():
    expected = [(i, (k + 1) * 10) for k in range(8) for i in range(k + 1, 8) if (i + k) % 2]
    show = r'printf "%d %d\n", i, value'
    out = debug("loop_branch.py", "break loop_branch.py:15", "run", *[show, "continue"] * 16)
    assert [tuple(map(int, line.split())) for line in out[2::2]] == expected
    assert "exited normally" in out[-1]


def test_local_memory_across_a_barrier():
    out = debug(
        "local_memory.py",
        "break local_memory.py:15 if i == 34",
        "run",
        "next",
        "next",
        "next",
        "print mirrored",
        "print *tile.data@3",
    )
    assert out[5:] == ["$1 = 61\n", "$2 = {32, 33, 34}\n"]


def test_opencl_source_in_a_python_string():
    out = debug(
        "opencl_sum.py", "break opencl_sum.py:9 if left == 3", "run", "bt", python=OPENCL_PYTHON
    )
    inner, outer = frames(out[2])
    assert inner == "kernel_sum (left=3, right=1) at opencl_sum.py:9"
    assert re.fullmatch(r"data_parallel_sum \(.*\) at opencl_sum.py:16", outer)
