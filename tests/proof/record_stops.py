"""For through_gdb.py, inside GDB: breaks on every line, and records what GDB shows at each stop."""

import json

import gdb


def describe(value):
    """A value as the tracer gives it, or None if GDB has none."""
    kind = value.type.strip_typedefs()
    if value.is_optimized_out:
        return None
    if kind.code == gdb.TYPE_CODE_ARRAY:
        return [describe(value[i]) for i in range(kind.range()[1] + 1)]
    if kind.code == gdb.TYPE_CODE_STRUCT:
        return {field.name: describe(value[field]) for field in kind.fields()}
    if kind.code == gdb.TYPE_CODE_PTR:
        return {"*": describe(value.dereference())}
    return float(value) if kind.code == gdb.TYPE_CODE_FLT else int(value)


def variables(frame):
    """What `info args` and `info locals` list."""
    blocks = [frame.block()]
    while not blocks[0].function:
        blocks.insert(0, blocks[0].superblock)
    listed = [
        symbol for block in blocks for symbol in block if symbol.is_variable or symbol.is_argument
    ]
    return {symbol.name: describe(symbol.value(frame)) for symbol in listed}


def frames():
    frame = gdb.newest_frame()
    # IGC 2 keeps the frame of numba-dpex's entry point, which has no source.
    while frame and frame.find_sal().symtab:
        yield {"function": frame.name(), "line": frame.find_sal().line, "values": variables(frame)}
        frame = frame.older()


def record(job, path):
    stops, hit, lines = [], [], {}
    condition = " || ".join(f"global_id.x == {item}" for item in job["items"])
    for line in job["lines"]:
        gdb.execute(f"break {job['file']}:{line} if {condition}", to_string=True)
        lines[gdb.breakpoints()[-1].number] = line
    gdb.events.stop.connect(lambda event: hit.extend(getattr(event, "breakpoints", [])))
    gdb.execute("run")
    while gdb.selected_inferior().pid:
        item = [int(gdb.parse_and_eval(f"global_id.{axis}")) for axis in "xy"]
        own = [lines[each.number] for each in hit if each.number in lines]
        stops.append({"item": item, "breakpoints": own, "frames": list(frames())})
        hit.clear()
        gdb.execute("continue")
    with open(path, "w") as output:
        json.dump(stops, output)
