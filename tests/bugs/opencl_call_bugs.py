"""Seeded bugs that need a program with calls. Usage: opencl_call_bugs.py [NAME...]

A comment "@ WORD" marks the line that a report must name. verdicts.py has the rest. IGC 1 narrows
the sub-group, and igcdbg avoids that unless IGCDBG_TRAPS is 0.
"""

import contextlib
import sys

import numpy as np
import pyopencl as cl

SOURCE = """
int depth_of(int n) { return n ? depth_of(n - 1) * 3 % 1001 + n : 0; } // @ stack_overflow

kernel void stack_overflow(global int *out)
{
    out[get_global_id(0)] = depth_of(get_global_id(0) == 37 ? 5000 : 3);
}

__attribute__((noinline, annotate("igc-force-stackcall"))) int twice(int n) { return 2 * n; }

__attribute__((intel_reqd_sub_group_size(32)))
kernel void narrow_sub_group(global int *a) { a[get_local_id(0)] = twice(4); } // @ narrow_sub_group
"""

context = cl.create_some_context(interactive=False)
for kernel in cl.Program(context, SOURCE).build().all_kernels():
    if kernel.function_name in sys.argv[1:] or not sys.argv[1:]:
        out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(64, np.int32))
        # A stack overflow fails its launch.
        with contextlib.suppress(cl.Error):
            kernel(cl.CommandQueue(context), (64,), (64,), out).wait()
