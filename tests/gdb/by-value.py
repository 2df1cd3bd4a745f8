import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
typedef struct { int key; short kids[2]; float weight; } Node;

Node heavier(Node old, float by)
{
    Node fresh;
    fresh = old;
    fresh.weight += by;
    return fresh;
}

kernel void by_value(global float *out)
{
    Node node = {get_global_id(0), {3, 4}, 1.5f};
    out[node.key] = heavier(node, node.key).weight + node.weight;
}
"""

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
a = cl.array.to_device(queue, np.zeros(2, np.float32))
cl.Program(queue.context, SOURCE).build().by_value(queue, a.shape, None, a.data)
print(a.get())
