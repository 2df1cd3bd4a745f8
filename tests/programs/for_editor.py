"""What an editor has to show besides plain kernels. The first argument names the case."""

import linecache
import os
import sys
import time

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void stray(global int *out)
{
    int i = get_global_id(0);
    int at = i == 2 ? 4 : i;
    out[at] = 7;
    printf("item %d\\n", i);
}
"""

CELL = '''source = """
kernel void in_cell(global int *out)
{
    out[get_global_id(0)] = 11;
}
"""
launch(source, "in_cell")
'''


def launch(source, name, size=4):
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 16)
    getattr(cl.Program(context, source).build(), name)(queue, (size,), None, buffer)
    queue.finish()


def fault():
    try:
        launch(SOURCE, "stray")
    except cl.Error:
        sys.exit(3)


def printing():
    print("before", os.environ.get("ONE"), os.environ.get("HOME"), os.getcwd(), sys.argv[2:])
    print(repr(sys.stdin.read()), file=sys.stderr)
    os.write(1, b"Content-Length: 2\r\n\r\n{}\0\xff\xe2\x82")
    launch(SOURCE, "stray", 2)
    os.write(2, b"\xe2\x82")
    time.sleep(0.1)
    os.write(2, b"\xac" + b"x" * 300_000)


def generated():
    lines = ["kernel void made(global int *out) {", f"int n = {np.prod([6, 7])};", "*out = n;", "}"]
    launch("\n".join(lines), "made")


def cell():
    name = "<ipython-input-3-0123456789ab>"
    linecache.cache[name] = (len(CELL), None, CELL.splitlines(True), name)
    exec(compile(CELL, name, "exec"), {"launch": launch})


globals()[sys.argv[1]]()
