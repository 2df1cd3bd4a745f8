#!/usr/bin/python3
"""Times many commands behind one event, through OpenCL and Level Zero, and small launches.

Usage: /usr/bin/python3 bench/commands.py [--igcdbg PROGRAM] [--repeats N]
A time is the program's processor time, over all its threads, from the first enqueue to the end of
the wait; the least of N. Ten times the commands may cost at most 20 times as much.
"""

import argparse
import ctypes
import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
FEW, MANY = 2_000, 20_000
MOST_GROWTH = 20


def opencl_cases() -> dict[str, Callable[[int], None]]:
    import numpy as np
    import pyopencl as cl

    context = cl.create_some_context(interactive=False)
    in_order = cl.CommandQueue(context)
    loose = cl.CommandQueue(
        context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    )
    kernel = cl.Program(context, "kernel void add(global int *a) { ++*a; }").build().add
    buffer = cl.Buffer(context, 0, 4)
    kernel.set_args(buffer)

    def fill(queue: Any, waits: list[Any]) -> Any:
        return cl.enqueue_fill_buffer(queue, buffer, np.int32(1), 0, 4, wait_for=waits)

    def launch(queue: Any, waits: list[Any]) -> Any:
        return cl.enqueue_nd_range_kernel(queue, kernel, (1,), None, wait_for=waits)

    def behind_event(
        queue: Any, enqueue: Callable[[Any, list[Any]], Any], chains: bool = False
    ) -> Callable[[int], None]:
        def case(count: int) -> None:
            last = gate = cl.UserEvent(context)
            for _ in range(count):
                last = enqueue(queue, [last if chains else gate])
            gate.set_status(cl.command_execution_status.COMPLETE)
            queue.finish()

        return case

    def one_by_one(count: int) -> None:
        for _ in range(count):
            launch(in_order, []).wait()

    return {
        "OpenCL: fills in order": behind_event(in_order, fill),
        "OpenCL: fills out of order": behind_event(loose, fill),
        "OpenCL: a chain of fills out of order": behind_event(loose, fill, chains=True),
        "OpenCL: launches in order": behind_event(in_order, launch),
        "OpenCL: launches, each waited for, with no event": one_by_one,
    }


def level_zero_cases() -> dict[str, Callable[[int], None]]:
    library = ctypes.CDLL("libze_loader.so.1")

    def call(name: str, *arguments: object) -> None:
        if getattr(library, name)(*arguments):
            sys.exit(f"{name} failed")

    def create(name: str, *arguments: object) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        call(name, *arguments, ctypes.byref(handle))
        return handle

    # Zeros will do for each description, but for a pool's count of events.
    plain, of_pool = (ctypes.c_uint32 * 16)(), (ctypes.c_uint32 * 16)(0, 0, 0, 0, 0, 1)
    one, size = ctypes.byref(ctypes.c_uint32(1)), ctypes.c_size_t(4)
    call("zeInit", 0)
    driver = create("zeDriverGet", one)
    device = create("zeDeviceGet", driver, one)
    context = create("zeContextCreate", driver, plain)
    memory = create("zeMemAllocHost", context, plain, size, size)
    pool = create("zeEventPoolCreate", context, of_pool, 0, None)

    def behind_event(has_one_list: bool) -> Callable[[int], None]:
        def case(count: int) -> None:
            gate = create("zeEventCreate", pool, plain)
            for number in range(count):
                if number == 0 or not has_one_list:
                    commands = create("zeCommandListCreateImmediate", context, device, plain)
                arguments = (memory, plain, size, size, None, 1, ctypes.byref(gate))
                call("zeCommandListAppendMemoryFill", commands, *arguments)
            call("zeEventHostSignal", gate)
            call("zeDeviceSynchronize", device)

        return case

    return {
        "Level Zero: fills in one list": behind_event(True),
        "Level Zero: fills in a list each": behind_event(False),
    }


def measure(case: Callable[[int], None], count: int) -> float:
    start = time.process_time()
    case(count)
    return time.process_time() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--igcdbg", default=str(HERE.parent / "build" / "igcdbg"))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        for name, case in (opencl_cases() | level_zero_cases()).items():
            times = [min(measure(case, n) for _ in range(options.repeats)) for n in (FEW, MANY)]
            print(json.dumps([name, *times]))
        return 0
    inside = [sys.executable, __file__, "--inside", "--repeats", str(options.repeats)]
    output = subprocess.check_output([options.igcdbg, "run", *inside], text=True)
    rows = [json.loads(line) for line in output.splitlines()]
    print(f"| Commands | {FEW:,}, ms | {MANY:,}, ms | Ratio |\n|---|--:|--:|--:|")
    for name, few, many in rows:
        print(f"| {name} | {1000 * few:,.0f} | {1000 * many:,.0f} | {many / few:.1f} |")
    return any(many > MOST_GROWTH * few for _, few, many in rows)


if __name__ == "__main__":
    sys.exit(main())
