#!/usr/bin/python3
"""Measures a step in an editor: the request, and all that VS Code then asks to redraw its views.
Then the same on the host, and what a breakpoint there adds to the time until a kernel stops.

Usage: bench/editor.py, with IGCDBG_TEST_BUILD if the build is not in build/
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from dap_client import Editor  # noqa: E402
from tools import NUMBA_PYTHON, OPENCL_PYTHON, SAMPLES  # noqa: E402

REPEATS = 50
# A sample, and a line that calls a function or is in a loop.
CASES = [
    ("opencl_sum.py", OPENCL_PYTHON, 16),
    ("sum.py", NUMBA_PYTHON, 14),
    ("two_levels.py", NUMBA_PYTHON, 16),
    ("loop_branch.py", NUMBA_PYTHON, 13),
]


def time_step(editor: Editor, command: str) -> float:
    start = time.perf_counter()
    editor.go(command)
    editor.thread_names()
    editor.children(editor.scope())
    return (time.perf_counter() - start) * 1000


def processor_time(editor: Editor) -> float:
    """The adapter's, in milliseconds."""
    return int(Path(f"/proc/{editor.process.pid}/schedstat").read_text().split()[0]) / 1e6


def time_host_steps() -> list[float]:
    with tempfile.TemporaryDirectory() as folder, Editor(validates=False) as editor:
        program = Path(folder, "count.py")
        program.write_text("count = 0\nwhile True:\n    count += 1\n")
        editor.break_at(program, 1)
        editor.start(program, python=NUMBA_PYTHON)
        return [time_step(editor, "next") for _ in range(REPEATS)]


def time_until_kernel(*host_lines: int) -> float:
    """The program's processor time in seconds, without that of IGC."""
    with Editor(validates=False) as editor:
        editor.break_at(SAMPLES / "sum.py", 14, *host_lines)
        editor.start(SAMPLES / "sum.py", python=NUMBA_PYTHON)
        status = Path(f"/proc/{editor.wait_for('process')['systemProcessId']}/stat").read_text()
        return sum(map(int, status.rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    print("Milliseconds, median and worst; then the adapter's processor time for a step")
    for name, python, line in CASES:
        with Editor(validates=False) as editor:
            editor.break_at(SAMPLES / name, line)
            editor.start(SAMPLES / name, python=python)
            times: dict[str, list[float]] = {"next": [], "stepBack": []}
            before = processor_time(editor)
            for _ in range(REPEATS):
                for command, own in times.items():
                    own.append(time_step(editor, command))
            assert editor.frames[0]["line"] == line
            spent = (processor_time(editor) - before) / (REPEATS * len(times))
        figures = (f"{c} {statistics.median(t):.1f} {max(t):.1f}" for c, t in times.items())
        print(f"{name:16}", *figures, f"{spent:.2f}", sep="   ")
    on_host = time_host_steps()
    print(f"{'on the host':16}   next {statistics.median(on_host):.1f} {max(on_host):.1f}")
    plain, traced = time_until_kernel(), time_until_kernel(25)
    print(
        f"Until sum.py's kernel: {plain:.1f} s; with a host breakpoint {traced / plain:.1f} times"
    )


if __name__ == "__main__":
    main()
