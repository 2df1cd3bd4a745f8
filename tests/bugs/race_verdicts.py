"""What must be reported for each bug of race_bugs.py. verdicts.py has how to judge that."""

from pathlib import Path

from bugs.verdicts import GLOBAL_RACE, LOCAL_RACE, Bug, mirrored

PROGRAM = Path(__file__).with_name("race_bugs.py")
NO_LOCAL, NO_GLOBAL = (f"flags lack CLK_{memory}_MEM_FENCE" for memory in ("LOCAL", "GLOBAL"))
FRESH, PRIVATE = (f"{memory} memory that was never written" for memory in ("global", "private"))

BUGS = [
    Bug("small_group", [LOCAL_RACE, "no barrier between"], lambda a, b: a + b == 7),
    Bug("no_fence", [LOCAL_RACE, NO_LOCAL], lambda a, b: b == 0 < a < 64),
    Bug("global_fence_only", [LOCAL_RACE, NO_LOCAL], mirrored),
    Bug("local_fence_only", [GLOBAL_RACE, NO_GLOBAL], mirrored),
    Bug("two_tiles", [LOCAL_RACE, "with the same cause"], mirrored),
    Bug("fresh_total", [FRESH, "offset 0 of argument 'fresh'"], 0, 128),
    Bug("fresh_counter", [FRESH, "atomic access"], 0, 2),
    Bug("fresh_index", [FRESH], 0, 128),
    Bug("fresh_last", [FRESH, "offset 508 of argument 'fresh'"], 126),
    Bug("fresh_through_tile", [FRESH], 0, 128),
    Bug("private_element", [PRIVATE, "'pair'"], 40, 88),
    Bug("private_sums", [PRIVATE, "'sums'"], 0, 2),
    Bug("unset_on_one_path", [PRIVATE, "'best'"], 100, 28),
    Bug("unset_in_tile", ["local memory that was never written", "'tile'"], 100, 28),
    Bug("unset_in_reduction", [PRIVATE, "'value'"], 100, 28),
]
