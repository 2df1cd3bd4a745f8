"""Runs numba-dpex kernels in plain Python, and records their variables at each line.

Importing this puts stand-ins in the place of numba, numba-dpex and dpnp.
"""

import enum
import itertools
import linecache
import sys
import types

import numpy as np
from compare import Visit


def decorator(function=None, **_):
    return function or decorator


class LocalAccessor:
    def __init__(self, size, dtype):
        self.array = np.zeros(size, dtype)


def stand_in(name, **members):
    module = sys.modules[name] = types.ModuleType(name)
    module.__dict__.update(members)
    return module


stand_in("numba", float32=np.float32)
stand_in("dpnp", float32=np.float32)
stand_in(
    "numba_dpex",
    kernel=decorator,
    device_func=decorator,
    kernel_api=stand_in(
        "numba_dpex.kernel_api",
        LocalAccessor=LocalAccessor,
        PrivateArray=np.empty,
        group_barrier=lambda group: None,
    ),
)


class Item:
    def __init__(self, index, group):
        self.get_id = self.get_global_id = lambda axis: index[axis]
        self.get_local_id = lambda axis: index[axis] % group[axis]
        self.get_local_range = lambda axis: group[axis]
        self.get_group = lambda: None


def describe(value):
    """A value as the tracer gives it, less what other work items may change."""
    if isinstance(value, np.ndarray):
        fields = {"nitems": value.size, "itemsize": value.itemsize, "shape": list(value.shape)}
        if not value.flags.writeable:
            fields |= {"strides": list(value.strides), "data": {"*": value.flat[0].item()}}
        return fields
    if isinstance(value, tuple):
        return [describe(part) for part in value]
    if isinstance(value, enum.Enum):
        return value.value
    return value.item() if isinstance(value, np.generic) else value


def variables_of(frame):
    return {name: describe(value) for name, value in frame.f_locals.items()}


def record(kernel, *arguments):
    visits, current = [], {}

    def on_event(frame, event, _):
        if frame.f_code.co_filename != kernel.__code__.co_filename:
            return None
        values = variables_of(frame)
        if frame in current:
            current[frame].after = values
        name, caller = frame.f_code.co_name, current.get(frame.f_back)
        if event == "call" and caller:
            caller.at_calls.append(variables_of(frame.f_back))
        if event != "return":
            line = frame.f_lineno
            is_for = linecache.getline(frame.f_code.co_filename, line).split()[0] == "for"
            current[frame] = Visit(name, line, values, values, caller, len(visits), is_for)
            visits.append(current[frame])
        return on_event

    previous = sys.gettrace()
    sys.settrace(on_event)
    try:
        kernel(*arguments)
    finally:
        sys.settrace(previous)
    return visits


def copies_of(given):
    arguments = [value.array if isinstance(value, LocalAccessor) else value for value in given]
    arguments = [value.copy() if isinstance(value, np.ndarray) else value for value in arguments]
    for value in arguments:
        if isinstance(value, np.ndarray):
            value.flags.writeable = not value.any()
    return arguments


def work_items(size, group):
    """In a group, all come twice: a first pass does what its barrier waits for."""
    indices = list(itertools.product(*map(range, size)))
    step = group[0] if group else len(indices)
    for start in range(0, len(indices), step):
        for index in indices[start : start + step] * (2 if group else 1):
            yield (*index, 0)[:2], Item(index, group or size)


def run(kernel, size, group, given):
    """The visits of each work item, by its two indices."""
    arguments = copies_of(given)
    return {index: record(kernel, item, *arguments) for index, item in work_items(size, group)}


def results(kernel, size, group, given):
    """The arguments as the launch leaves them."""
    arguments = copies_of(given)
    for _, item in work_items(size, group):
        kernel(item, *arguments)
    return arguments
