"""Seeded bugs in numba-dpex. Usage: numba_bugs.py [NAME...]

A comment "@ WORD" marks the line that a report must name. verdicts.py has the rest.
"""

import sys

import dpnp
import numba_dpex as dpex
import numpy as np
from numba_dpex import kernel_api as kapi

SIZE, GROUP_SIZE = 128, 64


@dpex.kernel(debug=True)
def bad_index(item, source, out, tile):
    i = item.get_global_id(0)
    value = source[i]
    out[i + 2] = value  # @ bad_index


@dpex.device_func(debug=True)
def neighbour(row, i):
    return row[i + 1]  # @ nested_bad_index


@dpex.kernel(debug=True)
def nested_bad_index(item, source, out, tile):
    i = item.get_global_id(0)
    out[i] = neighbour(source, i)  # @ nested_bad_index.caller


@dpex.kernel(debug=True)
def bad_index_in_loop(item, source, out, tile):
    i = item.get_global_id(0)
    total = 0
    for k in range(i + 9):
        total += source[k]  # @ bad_index_in_loop
    out[i] = total


@dpex.kernel(debug=True)
def negative_index(item, source, out, tile):
    i = item.get_global_id(0)
    out[i] = source[i - 130]  # @ negative_index


@dpex.kernel(debug=True)
def zero_division(item, source, out, tile):
    i = item.get_global_id(0)
    out[i] = 1000 // (source[i] - 77)  # @ zero_division


@dpex.kernel(debug=True)
def private_index(item, source, out, tile):
    i = item.get_global_id(0)
    counts = kapi.PrivateArray(4, dtype=np.int32, fill_zeros=True)
    counts[source[i] // 25] = 1  # @ private_index
    out[i] = counts[i % 4]


@dpex.kernel(debug=True, boundscheck=False)
def unchecked_overrun(item, source, out, tile):
    i = item.get_global_id(0)
    out[i] = source[i + 4]  # @ unchecked_overrun


@dpex.kernel
def inner_axis(item, source, out, tile):
    i = item.get_global_id(0)
    out[i] = source[i // 16, i % 16 + 1]  # @ inner_axis


@dpex.kernel
def view_overrun(item, source, out, tile):
    i = item.get_global_id(0)
    out[i] = source[i]  # @ view_overrun


@dpex.kernel
def backwards(item, source, out, tile):
    """This one is correct."""
    i = item.get_global_id(0)
    out[-1 - i] = source[-1 - i // 8, i % 8] + source[i // 8][-8]


@dpex.kernel(debug=True)
def divergent_barrier(item, source, out, tile):
    i = item.get_global_id(0)
    if item.get_local_id(0) < 40:
        kapi.group_barrier(item.get_group())  # @ divergent_barrier
    out[i] = source[i]


@dpex.kernel(debug=True)
def forgotten_barrier(item, source, out, tile):
    i = item.get_global_id(0)
    slot = item.get_local_id(0)
    tile[slot] = source[i]  # @ forgotten_barrier
    out[i] = tile[GROUP_SIZE - 1 - slot]  # @ forgotten_barrier.other


@dpex.kernel(debug=True)
def plain_histogram(item, source, out, tile):
    i = item.get_global_id(0)
    out[source[i] // 2] += 1  # @ plain_histogram


KERNELS = [
    bad_index,
    nested_bad_index,
    bad_index_in_loop,
    negative_index,
    zero_division,
    private_index,
    unchecked_overrun,
    inner_axis,
    view_overrun,
    backwards,
    divergent_barrier,
    forgotten_barrier,
    plain_histogram,
]

VIEWS = {
    inner_axis: lambda array: array.reshape(8, 16),
    view_overrun: lambda array: array[:100],
    backwards: lambda array: array.reshape(16, 8)[::-1, ::-1],
}

for kernel in KERNELS:
    if kernel.__name__ in sys.argv[1:] or not sys.argv[1:]:
        arrays = [dpnp.asarray(np.arange(SIZE, dtype=np.int32)) for _ in range(2)]
        if kernel in VIEWS:
            arrays[0] = VIEWS[kernel](arrays[0])
        tile = kapi.LocalAccessor(GROUP_SIZE, dtype=np.int32)
        dpex.call_kernel(kernel, kapi.NdRange((SIZE,), (GROUP_SIZE,)), *arrays, tile)
