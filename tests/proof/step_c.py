"""For plain_c.py, inside the host's GDB: steps through each call that follows one of watch()."""

import json

import gdb

# What -ftrivial-auto-var-init=pattern leaves in a variable that has no value yet.
PATTERNS = ({0xAA}, {0xFF})


def describe(value):
    """A value as the tracer gives it; None if it has none, or if other work items may change it."""
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_ARRAY:
        return [describe(value[i]) for i in range(kind.range()[1] + 1)]
    if kind.code == gdb.TYPE_CODE_STRUCT:
        return {field.name: describe(value[field]) for field in kind.fields()}
    if (
        set(bytes(gdb.selected_inferior().read_memory(value.address, kind.sizeof)))
        == PATTERNS[kind.code == gdb.TYPE_CODE_FLT]
    ):
        return None
    if kind.code == gdb.TYPE_CODE_PTR:
        return {"*": describe(value.dereference())} if "const" in str(kind.target()) else {}
    return float(value) if kind.code == gdb.TYPE_CODE_FLT else int(value)


def variables(frame):
    values, lines, block = {}, {}, frame.block()
    while not block.is_static:
        for symbol in block:
            if symbol.name not in values and symbol.needs_frame:
                values[symbol.name] = describe(symbol.value(frame))
                lines[symbol.name] = 0 if symbol.is_argument else symbol.line
        block = block.superblock
    return values, lines


def frames():
    frame, found = gdb.newest_frame(), []
    while frame.name() != "main":
        found.insert(0, (frame.name(), frame.find_sal().line, *variables(frame)))
        frame = frame.older()
    return found


def record(path):
    runs = []
    gdb.execute("break watch\nskip -rfu ^_*sqrt\nrun")
    while gdb.selected_inferior().pid:
        gdb.execute("finish")
        while gdb.newest_frame().name() == "main":
            gdb.execute("step")
        runs.append([])
        while step := frames():
            runs[-1].append(step)
            gdb.execute("step")
            if gdb.newest_frame().name() == "watch":
                break
        else:
            gdb.execute("continue")
    with open(path, "w") as output:
        json.dump(runs, output)
