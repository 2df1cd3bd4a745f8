from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
a = cl.array.to_device(queue, np.full(2, -1, np.int32))
source = Path(__file__).with_name("declared.cl").read_text()
cl.Program(queue.context, source).build().declared(queue, a.shape, None, a.data)
print(a.get())
