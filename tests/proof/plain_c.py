"""Runs OpenCL kernels as plain C, and has GDB record their variables at each line.

Every kernel has the arguments (global const int *, global const float *, global int *).
"""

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
#define barrier(fence) (void)0
#define get_global_id(axis) work_item
#define get_local_id(axis) work_item
typedef unsigned uint;
typedef unsigned char uchar;
typedef struct { float x, y, z, w; } float4;
unsigned long work_item;
"""


def program(source, names):
    """A first round over the group does what its barrier waits for."""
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


def record(source, names, folder):
    key = hashlib.sha256(source.read_bytes()).hexdigest()[:12]
    binary, output = Path(folder, f"plain-{key}"), Path(folder, f"plain-{key}.json")
    if not output.exists():
        flags = ["-g", "-O0", "-w", "-ftrivial-auto-var-init=pattern", "-fwrapv"]
        command = ["gcc", *flags, "-x", "c", "-", "-o", binary, "-lm"]
        subprocess.run(command, input=program(source, names), text=True, check=True)
        script = Path(__file__).with_name("step_c.py")
        command = ["gdb", "-nx", "-batch", "-x", script, "-ex", f"python record({str(output)!r})"]
        subprocess.run([*command, binary], check=True, stdout=subprocess.DEVNULL)
    return json.loads(output.read_text())


def as_visits(steps):
    """A step has the function, the line and the variables of each frame, outermost first."""
    visits, stack = [], []
    for frames in steps:
        del stack[len(frames) :]
        for depth, (function, line, values) in enumerate(frames):
            old = stack[depth] if depth < len(stack) else None
            if old and old.function == function:
                old.after = {**old.after, **values}
            if not old or (old.function, old.line) != (function, line):
                caller = stack[depth - 1] if depth else None
                visits.append(Visit(function, line, values, values, caller, len(visits)))
                stack[depth:] = visits[-1:]
    return visits


def run(source, folder):
    """For each kernel, the visits of each work item."""
    names = re.findall(r"kernel void (\w+)", source.read_text())
    runs = iter(record(source, names, folder))
    return {name: {(i, 0): as_visits(next(runs)) for i in launches.ITEMS} for name in names}
