"""Kernels that print. Usage: printing.py KERNEL WORK-ITEMS"""

import sys

import numpy as np
import pyopencl as cl

SOURCE = r"""
void say(int i) { printf("item %d of group %d\n", i, (int)get_group_id(0)); }

kernel void formats(global int *a, int n)
{
    printf("plain 100%%\n");
    printf("%d %5i|%-5u|%+05d %#x %X %o\n", -n, n, n, n, 255 * n, -n, 8 * n);
    printf("%hhd %hhu %hd %hu %c%c\n", (char)(-n), 255 + n, (short)(-n), -n, 'a' + n, 'Z');
    printf("%ld %lu %lx\n", -((long)n << 40), (ulong)-n, (ulong)n << 36);
    printf("%f %.2e %g %8.3f|%a %f %F\n", n / 4.f, n * 1e3f, n * 1e-6f, -n / 8.f, n / 2.f,
           n / 0.f, -n / 0.f);
    printf("%s|%6s|%-6s|%.2s\n", "text", "ab", "cd", "efgh");
    printf("%v4hld %v2hhx %.1v3hlf %v2ld %v2hd\n", (int4)(1, 2, 3, -4) * n,
           (uchar2)(250, 251) + (uchar)n, (float3)(1, 2, 3) / n, (long2)(-1, 1L << 40) * n,
           (short2)(-7, 7) * (short)n);
    printf("spare\n", n, 2.5f);
    a[0] = printf("last\n");
}
kernel void items(global int *a, int n)
{
    if (get_global_id(0) % 3 == 0)
        say(get_global_id(0));
}
kernel void fault(global int *a, int n)
{
    printf("before\n");
    a[n << 20] = 1;
}
kernel void flood(global int *a, int n)
{
    if (printf("%d %v16ld\n", (int)get_global_id(0), (long16)n))
        a[0] = -1;
}
"""

name, size = sys.argv[1:]
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
result = np.array([7], np.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=result)
kernel = cl.Kernel(cl.Program(context, SOURCE).build("-w"), name)
kernel(queue, (int(size),), (min(int(size), 20),), buffer, np.int32(2))
cl.enqueue_copy(queue, result, buffer)
print("result", result[0])
