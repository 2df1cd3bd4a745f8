"""Runs OpenCL kernels as plain C, and has GDB record their variables at each line.

Every kernel has the arguments (global const int *, global const float *, global int *).
"""

import fcntl
import hashlib
import json
import re
import subprocess
from pathlib import Path

import launches
from compare import Visit

ARRAYS = (launches.INTS, launches.FLOATS, launches.INTS * 0)
PRELUDE = """
#include <math.h>
#include <stdbool.h>
#define kernel
#define global
#define local static
#define barrier(fence) (void)barriers++
#define get_global_id(axis) work_item
#define get_local_id(axis) work_item
typedef unsigned uint;
typedef unsigned char uchar;
typedef struct { float x, y, z, w; } float4;
unsigned long work_item, barriers;
"""


def program(source, names):
    """A first pass over the group does what its barrier waits for."""
    ints, floats = (", ".join(map(str, array)) for array in ARRAYS[:2])
    calls = "".join(
        f"for (work_item = 0; work_item < {launches.N}; work_item++) {name}(ints, floats, out);"
        + "".join(f"work_item = {i}; watch(); {name}(ints, floats, out);\n" for i in launches.ITEMS)
        for name in names
    )
    return f"""{PRELUDE}#include "{source}"
const int ints[] = {{{ints}}};
const float floats[] = {{{floats}}};
int out[{launches.N}];
void watch(void) {{}}
int main(void) {{ {calls} }}
"""


def step_through(source, names, binary, output):
    flags = ["-g", "-O0", "-w", "-ftrivial-auto-var-init=pattern", "-fwrapv", "-ffp-contract=off"]
    # The same front end as IGC's, so that both take the same lines for statements.
    command = ["clang", *flags, "-x", "c", "-", "-o", binary, "-lm"]
    subprocess.run(command, input=program(source, names), text=True, check=True)
    script = Path(__file__).with_name("step_c.py")
    command = ["gdb", "-nx", "-batch", "-x", script, "-ex", f"python record({str(output)!r})"]
    subprocess.run([*command, binary], check=True, capture_output=True)


def record(source, names, folder):
    key = hashlib.sha256(source.read_bytes() + Path(__file__).read_bytes()).hexdigest()[:12]
    binary, output = Path(folder, f"plain-{key}"), Path(folder, f"plain-{key}.json")
    with open(binary.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            step_through(source, names, binary, output)
    return json.loads(output.read_text())


def as_visits(steps, lines):
    """A step has its frames, outermost first: function, line, values, and lines of declaration."""
    visits, stack = [], []
    for frames in steps:
        del stack[len(frames) :]
        for depth, (function, line, values, declared) in enumerate(frames):
            old = stack[depth] if depth < len(stack) else None
            if old and old.function == function:
                old.after = old.after | {
                    name: value for name, value in values.items() if declared[name] <= old.line
                }
            if not old or (old.function, old.line) != (function, line):
                caller = stack[depth - 1] if depth else None
                is_for = lines[line - 1].split()[0] == "for"
                before = {
                    name: value
                    for name, value in values.items()
                    if declared[name] < line or (old and declared[name] == line < old.line)
                }
                # A counter's last value goes out of scope before it can be read.
                after = before | {
                    name: None for name in values if is_for and declared[name] == line
                }
                visits.append(Visit(function, line, before, after, caller, len(visits), is_for))
                stack[depth:] = visits[-1:]
    return visits


def kernel_names(source):
    return re.findall(r"kernel void (\w+)", source.read_text())


def run(source, folder):
    """For each kernel, the visits of each work item."""
    names = kernel_names(source)
    lines = source.read_text().splitlines()
    runs = iter(record(source, names, folder))
    return {name: {(i, 0): as_visits(next(runs), lines) for i in launches.ITEMS} for name in names}
