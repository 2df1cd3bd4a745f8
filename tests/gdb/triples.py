import numpy as np
import pyopencl as cl

SOURCE = """
kernel void triples(global float3 *a) {
    float3 two[2] = {a[0], a[1]};
    float3 one = a[2] * 2;
    a[3] = two[1] + one + two[get_global_id(0)];
}
"""
context = cl.create_some_context(interactive=False)
numbers = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(16, dtype=np.float32))
cl.Program(context, SOURCE).build().triples(cl.CommandQueue(context), (1,), None, numbers).wait()
