#!/usr/bin/python3
"""Runs seeded random kernels on emulated devices and on PoCL, and compares every bit."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from kernel_generator import (
    COUNTERS,
    GROUP_SIZE,
    INPUTS,
    LOCAL_SIZES,
    OUTPUTS,
    Global,
    Layout,
    generate,
)

ROOT = Path(__file__).resolve().parent.parent
WITHOUT_DOUBLE = {"tgllp", "dg2"}
WORK_ITEMS = 3 * GROUP_SIZE
PLAIN = "-cl-opt-disable"
# The bytes before a sub-buffer, or before the data that a pointer leads to.
MARGIN = 256

# The output words and then the counters, or why there are none.
Outcome = list[int] | str


def allocate(queue: Any, parameter: Global, array: Any) -> tuple[Any, Any]:
    """Returns the kernel's argument, and the memory that has the array."""
    import pyopencl as cl

    if parameter.form == "pointer":
        shared = cl.csvm_empty(queue.context, MARGIN // array.itemsize + array.size, array.dtype)
        argument = cl.SVM(shared[parameter.shift - array.size :])
        memory = cl.SVM(shared[-array.size :])
    else:
        margin = MARGIN * (parameter.form == "sub-buffer")
        whole = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, margin + array.nbytes)
        argument = memory = whole.get_sub_region(margin, array.nbytes) if margin else whole
    cl.enqueue_copy(queue, memory, array)
    return argument, memory


def run_here(seed: int, has_double: bool, options: str) -> Outcome:
    """Runs one kernel on this process's OpenCL device."""
    import numpy as np
    import pyopencl as cl

    random = np.random.default_rng(seed)
    inputs = random.integers(0, 1 << 64, WORK_ITEMS * INPUTS, np.uint64)
    inputs >>= random.choice(np.array([0, 0, 0, 32, 56, 62], np.uint64), inputs.size)
    outputs = np.zeros(WORK_ITEMS * OUTPUTS, np.uint64), np.full(COUNTERS, 1 << 30, np.uint32)
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    layout = Layout(seed)
    pairs = zip(layout.globals, (inputs, *outputs), strict=True)
    allocated = {each.name: allocate(queue, each, array) for each, array in pairs}
    arguments = [
        allocated[each.name][0]
        if isinstance(each, Global)
        else cl.LocalMemory(each.length * LOCAL_SIZES[each.kind])
        for each in layout.parameters
    ]
    try:
        program = cl.Program(context, generate(seed, has_double)).build(f"-w {options}")
        program.k(queue, (WORK_ITEMS,), (GROUP_SIZE,), *arguments)
    except cl.Error as error:
        return " ".join(str(error).split())[:300]
    for array, name in zip(outputs, ("out", "counters"), strict=True):
        cl.enqueue_copy(queue, array, allocated[name][1])
    return [int(word) for array in outputs for word in array]


def run_elsewhere(prefix: list[str], seeds: range, has_double: bool, options: str) -> list[Outcome]:
    request = json.dumps([list(seeds), has_double, options])
    environment = {**os.environ, "PYOPENCL_NO_CACHE": "1", "PYTHONWARNINGS": "ignore"}
    command = [*prefix, sys.executable, __file__, "--worker", request]
    outcomes: list[Outcome] = json.loads(
        subprocess.run(command, env=environment, stdout=subprocess.PIPE).stdout
    )
    return outcomes


def describe_difference(ours: Outcome, theirs: Outcome) -> str:
    if isinstance(ours, str) or isinstance(theirs, str):
        return ours if isinstance(ours, str) else f"PoCL: {theirs}"
    for index, (our, their) in enumerate(zip(ours, theirs, strict=True)):
        item, word = divmod(index, OUTPUTS)
        if our != their:
            place = f"out[{word}] of work item {item}" if item < WORK_ITEMS else f"counter {word}"
            return f"{place} is {our:#x}; PoCL has {their:#x}"
    return ""


def compare(igcdbg: Path, device: str, seeds: range, options: str = "") -> dict[int, str]:
    """Returns what differs, by seed."""
    has_double = device not in WITHOUT_DOUBLE
    ours = run_elsewhere([str(igcdbg), "run", "--device", device], seeds, has_double, options)
    theirs = run_elsewhere(["env", "OCL_ICD_VENDORS=pocl.icd"], seeds, has_double, "")
    differences = zip(seeds, map(describe_difference, ours, theirs), strict=True)
    return {seed: text for seed, text in differences if text}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", nargs="*", default=["pvc"], metavar="DEVICE")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=40, help="how many seeds")
    parser.add_argument("--unoptimised", action="store_true", help="build as for debugging")
    parser.add_argument("--show", action="store_true", help="only print the first seed's kernel")
    parser.add_argument("--igcdbg", type=Path, default=ROOT / "build" / "igcdbg")
    parser.add_argument("--worker", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        print(json.dumps([run_here(seed, *options.worker[1:]) for seed in options.worker[0]]))
        return 0
    if options.show:
        print(generate(options.first, options.devices[0] not in WITHOUT_DOUBLE), end="")
        return 0
    seeds, failed = range(options.first, options.first + options.count), False
    for device in options.devices:
        differences = compare(options.igcdbg, device, seeds, PLAIN * options.unoptimised)
        for seed, text in differences.items():
            # IGC's optimiser has bugs of its own, so this tells where to look first.
            alone = range(seed, seed + 1)
            cured = not options.unoptimised and not compare(options.igcdbg, device, alone, PLAIN)
            print(f"{device}: seed {seed}: {text}{'; it agrees unoptimised' * cured}")
        print(f"{device}: {len(seeds) - len(differences)} of {len(seeds)} agree", flush=True)
        failed |= bool(differences)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
