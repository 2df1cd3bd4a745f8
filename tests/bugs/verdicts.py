"""What must be reported for each seeded bug, worked out from its source, and how to judge that."""

import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

OPENCL_PROGRAM = Path(__file__).with_name("opencl_bugs.py")
CALL_PROGRAM = Path(__file__).with_name("opencl_call_bugs.py")
NUMBA_PROGRAM = Path(__file__).with_name("numba_bugs.py")
TRITON_PROGRAM = Path(__file__).with_name("triton_bugs.py")


class Bug(NamedTuple):
    name: str
    phrases: list[str]
    # The first guilty work item, or in Triton program. Where two are involved, a test of the pair,
    # in the order of the marks NAME and NAME.other.
    items: int | Callable[[int, int], bool]
    # None where it depends on the layout that Triton chooses.
    count: int | None = 0


def mirrored(a, b):
    return a // 64 == b // 64 and a % 64 + b % 64 == 63


DIVERGES = "a barrier that only part of the work-group reaches"
LOCAL_RACE, GLOBAL_RACE = "data race in local memory", "data race in global memory"

OPENCL_BUGS = [
    Bug("write_past_end", ["write of 4 bytes", "'out' (512 bytes): 0 bytes past its end"], 125, 3),
    Bug("read_before_start", ["read of 4 bytes", "'in' (512 bytes): 4 bytes before its start"], 0),
    Bug("far_overrun", ["'in' (512 bytes): 130560 bytes past its end"], 70),
    Bug("atomic_past_end", ["atomic access of 4 bytes", "'out' (512 bytes): 0 bytes past"], 127),
    Bug("null_buffer", ["null pointer", "'in' is null"], 0, 128),
    Bug("use_after_free", ["'in' (512 bytes), which has been freed"], 0, 128),
    Bug("sub_buffer_overrun", ["outside its buffer", "'out' (512 bytes): 0 bytes past"], 126, 2),
    Bug("read_only_buffer", ["in a read-only buffer", "offset 160 of argument 'in'"], 40, 88),
    Bug("local_argument_overrun", ["'spare' (256 bytes): 0 bytes past its end"], 63, 2),
    Bug("local_array_overrun", ["local array 'first' (256 bytes): 0 bytes past its end"], 63, 2),
    Bug("private_array_overrun", ["private array 'counts' (16 bytes): 0 bytes past"], 100, 28),
    Bug("missing_halo", ["local array 'tile' (256 bytes): 0 bytes past its end"], 63, 2),
    Bug("overrun_in_helper", ["passed as 'row' (16 bytes): 0 bytes past its end"], 120, 8),
    Bug("walking_pointer", ["private array 'kept' (16 bytes): 0 bytes past its end"], 125, 3),
    Bug("second_of_a_pair", ["read of 4 bytes", "'in' (512 bytes): 0 bytes past its end"], 127),
    Bug("shared_overrun", ["'in' (512 bytes): ", "bytes past its end"], 0, 128),
    Bug("row_overrun", ["a row of local array 'tile'", "index 8, where there are 8"], 7, 16),
    Bug("member_overrun", ["write of 4 bytes outside array 'items' of a struct", "index 3"], 30, 2),
    Bug("misaligned_vector", ["misaligned read of 16 bytes", "24 of argument 'in': 8 bytes"], 9),
    Bug("misaligned_word", ["misaligned write of 4 bytes", "5 of argument 'out': 1 byte"], 1, 3),
    Bug("zero_divisor", ["integer division by zero"], 77),
    Bug("barrier_in_branch", [DIVERGES, "in 2 work-groups"], lambda a, b: a < 5 <= b),
    Bug("two_barriers", [DIVERGES, "waits at another barrier"], lambda a, b: b < 32 <= a < 64),
    Bug("return_before_barrier", [DIVERGES, "ends without it"], lambda a, b: 64 <= a < 96 <= b),
    Bug("missing_barrier", [LOCAL_RACE, "'spare'"], mirrored),
    Bug("lanes_race", [LOCAL_RACE, "in one sub-group"], lambda a, b: a ^ b == 1),
    Bug("reused_tile", [LOCAL_RACE], mirrored),
    Bug("plain_counter", [GLOBAL_RACE, "offset 0 of argument 'out'"], lambda a, b: a != b),
    Bug("groups_race", [GLOBAL_RACE, "different work-groups"], lambda a, b: abs(a - b) == 64),
    Bug("late_reset", [LOCAL_RACE, "atomic access"], lambda a, b: b == 0 < a < 64),
    Bug("unwritten_local", ["never written", "offset 252 of argument 'spare'"], 0, 8),
]

CALL_BUGS = [
    Bug("stack_overflow", ["stack overflow"], 37),
    Bug("narrow_sub_group", ["requires a sub-group of 32 lanes, and IGC has built it with 16"], 0),
]

NUMBA_BUGS = [
    Bug("bad_index", ["IndexError: index 128 is out of bounds", "size 128"], 126, 2),
    Bug("nested_bad_index", ["IndexError: index 128 is out of bounds"], 127),
    Bug("bad_index_in_loop", ["IndexError"], 120, 8),
    Bug("negative_index", ["IndexError"], 0, 2),
    Bug("zero_division", ["ZeroDivisionError"], 77),
    Bug("private_index", ["IndexError"], 100, 28),
    Bug("unchecked_overrun", ["'source' (512 bytes): 0 bytes past its end"], 124, 4),
    Bug("inner_axis", ["index 16 is out of bounds for axis 1 with size 16"], 15, 8),
    Bug("view_overrun", ["index 100 is out of bounds for axis 0 with size 100"], 100, 28),
    Bug("divergent_barrier", [DIVERGES], lambda a, b: a < 40 <= b < 64),
    Bug("forgotten_barrier", [LOCAL_RACE, "'tile'"], mirrored),
    Bug("plain_histogram", [GLOBAL_RACE, "'out'"], lambda a, b: a ^ b == 1),
]

TRITON_BUGS = [
    Bug(
        "missing_mask", ["read of", "y + 250, which would be y[250]", "fp32 of shape (250,)"], 1, 6
    ),
    Bug("wrong_stride", ["x + 100, which would be x[0, 100]", "strides (128, 1)"], 1, 2 * 28),
    Bug("before_start", ["x - 1, which would be x[-1]", "stays inside its storage"], 0),
    Bug("wrong_block_shape", ["write of", "c + 1280, which would be c[40, 0]"], 1, None),
    Bug("missing_barrier", [GLOBAL_RACE, "is scratch[", "debug_barrier"], lambda a, b: a == b),
    Bug("plain_total", [GLOBAL_RACE, "is total[2]", "different programs"], lambda a, b: a != b),
    Bug("shifted_in_place", [GLOBAL_RACE, "x + 0, which is x[0]"], lambda a, b: a == b),
    Bug("failed_assertion", ["tl.device_assert failed: no such bin"], 1),
]


def marked_lines(program, *marks):
    """The numbers of the lines that have those marks, leaving out marks that no line has."""
    lines = program.read_text().splitlines()
    return [n for mark in marks for n, line in enumerate(lines, 1) if line.endswith(f"@ {mark}")]


def reports_of(name, output):
    return re.findall(rf"^igcdbg: kernel {name}: .*\n(?:  .*\n)*", output, re.MULTILINE)


def parties_of(report, program):
    """For each work item that the report names: its id, and the lines of its frames."""
    parts = re.findall(r"(?:work item|program id) \((\d+)(?:, 0, 0)?\).*\n((?:    #.*\n)*)", report)
    frame = rf"{program.name}:(\d+)"
    # Recursion repeats a line.
    return [
        (int(item), [int(n) for n, _ in itertools.groupby(re.findall(frame, frames))])
        for item, frames in parts
    ]


def is_right(bug, program, report):
    lines = marked_lines(program, bug.name, f"{bug.name}.caller", f"{bug.name}.outer")
    parties = parties_of(report, program)
    if not all(phrase in report for phrase in bug.phrases):
        return False
    if isinstance(bug.items, int):
        counted = f"\n  {bug.count} times" in report if bug.count else " times" not in report
        return parties == [(bug.items, lines)] and (counted or bug.count is None)
    others = marked_lines(program, f"{bug.name}.other")
    return any(
        first[1] == lines and second[1] in ([others] if others else [[], lines])
        for first, second in (parties, parties[::-1])
        if bug.items(first[0], second[0])
    )


def is_caught(bug, program, output):
    """Whether there is exactly one report of it, and that is right."""
    reports = reports_of(bug.name, output)
    return len(reports) == 1 and is_right(bug, program, reports[0])
