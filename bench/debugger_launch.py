"""Launches a kernel for debugger.py, and prints the seconds that each launch takes."""

import sys
import time

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void scale(global const float *in, global float *out)
{
    int i = get_global_id(0);
    out[i] = 2 * in[i] + 1;
}

#define TEN(x) x x x x x x x x x x
kernel void lines(global const float *in, global float *out)
{
    float x = in[0];
    x = x * x + 1;
    TEN(TEN(TEN(x = x * x + 1;)))
    out[0] = x;
}
"""


def main(name: str, size: int, repeats: int) -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    kernel = getattr(cl.Program(context, SOURCE).build(), name)
    given = np.zeros(size, np.float32)
    given[-1] = 1
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=given) for _ in range(2)]
    for _ in range(repeats):
        start = time.perf_counter()
        kernel(queue, (size,), None, *buffers).wait()
        print("seconds", time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
