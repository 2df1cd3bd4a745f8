"""Makes a faulty launch in each of several ways, and prints what Python says made them.

Its argument is launch_sites.c as a shared library.
"""

import ctypes
import json
import linecache
import sys
import threading
import traceback

import pyopencl as cl

NAMES = "nested threaded released contended deferred cell foreign deadlocked".split()
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
out = cl.Buffer(context, 0, 4)
source = "".join(f"kernel void {name}(global int *a) {{ a[1] = 7; }}\n" for name in NAMES)
kernels = {k.function_name: k for k in cl.Program(context, source).build().all_kernels()}
# A call through a CDLL releases the GIL, and one through a PyDLL keeps it.
opencl = ctypes.CDLL("libOpenCL.so.1")
expected = {}


def expect(name, has_frames=True):
    """The kernel, which the caller must launch on this line."""
    stack = traceback.extract_stack(sys._getframe(1)) if has_frames else []
    frames = [
        (frame.name, frame.filename, str(frame.lineno), frame.line)
        for frame in reversed(stack)
        if frame.filename != threading.__file__
    ]
    expected[name] = len(expected) + 1, frames
    kernels[name].set_args(out)
    return kernels[name]


def enqueue_task(kernel):
    """A function and its arguments."""
    handles = map(ctypes.c_void_p, (queue.int_ptr, kernel.int_ptr))
    return opencl.clEnqueueTask, *handles, 0, None, None


def nested(depth):
    return nested(depth - 1) if depth else expect("nested")(queue, (1,), None, out)


def released(name):
    (call := enqueue_task(expect(name)))[0](*call[1:])


def spin():
    while "cell" not in expected:
        pass


def deferred():
    """The launch runs on another line than the one that made it."""
    gate = cl.UserEvent(context)
    expect("deferred")(queue, (1,), None, out, wait_for=[gate])
    gate.set_status(cl.command_execution_status.COMPLETE)


nested(2)
thread = threading.Thread(target=lambda: expect("threaded")(queue, (1,), None, out))
thread.start()
thread.join()
released("released")
threading.Thread(target=spin).start()
released("contended")
deferred()
text = "\nexpect('cell')(queue, (1,), None, out)  # \xe9\n"
linecache.cache["<cell 1>"] = len(text), None, text.splitlines(True), "<cell 1>"
exec(compile(text, "<cell 1>", "exec"))

helper = ctypes.CDLL(sys.argv[1])
helper.from_own_thread(*enqueue_task(expect("foreign", has_frames=False))[:3])

# As in SYCL, the launch is made under a lock, for which another thread waits with the GIL held.
arguments = enqueue_task(expect("deadlocked", has_frames=False))[:3]
thread = threading.Thread(target=helper.under_lock, args=arguments)
thread.start()
helper.await_lock()
ctypes.PyDLL(sys.argv[1]).take_lock()
thread.join()
print(json.dumps(expected))
