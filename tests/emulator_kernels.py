"""Runs the OpenCL kernels of kernels/ and checks their results. test_emulator.py runs this.

Usage: emulator_kernels.py OPTIONS [CASE...]
Prints a JSON object with "ok", "unsupported" or an error for each case. Kernels with the same
options are built as one program, since starting the compiler costs more than any of them.
"""

import json
import sys

import numpy as np
from kernels import arithmetic, control, groups, memory  # noqa: F401
from kernels.cases import CASES, GROUP, PRELUDE, Local, N


def launcher(cl, queue, kernel):
    def argument(value):
        if isinstance(value, np.ndarray):
            return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=value)
        return cl.LocalMemory(value.size) if isinstance(value, Local) else value

    def run(*values, size=(N,), group=(GROUP,), offset=None):
        arguments = [argument(value) for value in values]
        kernel(queue, size, group, *arguments, global_offset=offset).wait()
        for value, buffer in zip(values, arguments, strict=True):
            if isinstance(value, np.ndarray):
                cl.enqueue_copy(queue, value, buffer)

    return run


def features(device):
    found = {"", *device.extensions.split()}
    if "cl_intel_required_subgroup_size" in found:
        # CL_DEVICE_SUB_GROUP_SIZES_INTEL is not known to PyOpenCL.
        widths = (16, 32) if "pvc" in device.name or "bmg" in device.name else (8, 16, 32)
        found.update(f"sub_group_size_{width}" for width in widths)
    return found


def main(options, *names):
    import pyopencl as cl

    np.seterr(all="ignore")
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    results = dict.fromkeys(names or CASES, "unsupported")
    present = features(context.devices[0])
    if "-cl-opt-disable" in options:
        # IGC 1 then makes 16-wide code, but describes it as 32 wide.
        present.discard("sub_group_size_32")
    cases = {name: CASES[name] for name in results if CASES[name].extension in present}
    for own in {case.options for case in cases.values()}:
        alike = {name: case for name, case in cases.items() if case.options == own}
        source = PRELUDE + "\n".join(case.source for case in alike.values())
        program = cl.Program(context, source).build(f"{options} {own}", cache_dir=False)
        for name, case in alike.items():
            try:
                case.check(launcher(cl, queue, cl.Kernel(program, name)))
                results[name] = "ok"
            except (AssertionError, cl.Error) as error:
                results[name] = str(error)
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
