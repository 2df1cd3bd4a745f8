#!/usr/bin/python3
"""Drives real GDB over Python kernels in the default build, and compares it with CPython's tracer.

Every line gets a breakpoint. For a few work items, the stops must be the tracer's line events, in
its order, and every variable of every frame must have the tracer's value, or none if it has none.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from pathlib import Path

import generator
import launches
import numpy as np
import plain
from compare import agrees, is_data

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
IGCDBG = Path(os.environ.get("IGCDBG_TEST_BUILD", ROOT / "build")).resolve() / "igcdbg"
NUMBA_PYTHON = Path(os.environ.get("IGCDBG_TEST_VENV", ROOT / ".venv")) / "bin" / "python"


def functions_of(code):
    for inner in code.co_consts:
        if hasattr(inner, "co_lines"):
            yield inner
            yield from functions_of(inner)


def lines_of(code):
    """Of the functions in a module's code. A `def` line counts for the function around it.
    A factory of kernels runs on the host, so it is left out."""
    functions = (f for f in functions_of(code) if not f.co_name.startswith("make_"))
    owns = ((f, {line for *_, line in f.co_lines()} - {None}) for f in functions)
    return {line for function, own in owns for line in own - {function.co_firstlineno} or own}


def line_events(visits, code):
    """The tracer also records each call, on the first line of its function."""
    starts = {(function.co_name, function.co_firstlineno) for function in functions_of(code)}
    is_call = False
    for visit in visits:
        is_call = not is_call and (visit.function, visit.line) in starts
        if not is_call:
            yield visit


def launch(source, names, folder, options, package):
    """Returns the arrays that each kernel left."""
    command = [IGCDBG, "gdb", "-nx", "-batch", *options, "--args", NUMBA_PYTHON]
    command += [HERE / "launch_all.py", source, f"{folder}/results.json", *names]
    env = {**os.environ, "IGCDBG_PYTHON": package}
    result = subprocess.run(
        command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if "exited normally" not in result.stdout or "Python code" in result.stderr:
        sys.exit(result.stdout[-1000:] + result.stderr[-4000:])
    return json.loads(Path(folder, "results.json").read_text())


def record(source, code, items, folder, options):
    """Returns the stops of each kernel and work item, and the results."""
    output = Path(folder, "stops.json")
    job = {"file": source.name, "lines": sorted(lines_of(code)), "items": items}
    script = ["-x", HERE / "record_stops.py", "-ex", f"python record({job!r}, {str(output)!r})"]
    results = launch(source, [], folder, [*options, *script], "strict")
    stops = defaultdict(list)
    for stop in json.loads(output.read_text()):
        stops[stop["frames"][-1]["function"], tuple(stop["item"])].append(stop)
    return stops, results


def computes_as_python(kernel, size, group, arguments, results):
    """Numba 0.59 miscompiles some uses of `:=` and `nonlocal`, with or without a debugger."""
    if group or len(size) > 1:
        return True
    copies = [a.copy() if isinstance(a, np.ndarray) else a for a in arguments]
    for index in range(size[0]):
        kernel(plain.Item((index,), size), *copies)
    arrays = [a for a in copies if isinstance(a, np.ndarray)]
    return all(np.allclose(a, b, rtol=1e-5) for a, b in zip(arrays, results, strict=True))


class Report:
    def __init__(self):
        self.counts, self.notes = Counter(), []

    def note(self, kind, text):
        self.counts[kind] += 1
        self.notes.append(f"{kind}: {text}")

    def compare_frame(self, frame, visit, is_caller, where):
        # A caller is in the middle of its line.
        states = [visit.before, visit.after] if is_caller else [visit.before]
        for name, shown in frame["values"].items():
            if shown is not None and not any(name in s and agrees(shown, s[name]) for s in states):
                true = visit.before.get(name, "unassigned")
                self.note("wrong", f"{where} {visit.line}: {name} is {true}, not {shown}")
        for name, true in visit.before.items():
            self.counts["values"] += is_data(true)
            if is_data(true) and frame["values"].get(name) is None:
                self.note("missing", f"{where} {visit.line}: {name}")

    def compare_stop(self, stop, visit, where):
        for depth, frame in enumerate(stop["frames"]):
            is_same = visit and visit.line == frame["line"]
            if not is_same or visit.function not in (frame["function"], "<lambda>"):
                return self.note(
                    "wrong", f"{where}: a frame of {frame['function']}:{frame['line']}"
                )
            self.compare_frame(frame, visit, depth > 0, where)
            visit = visit.caller

    def compare_item(self, stops, visits, where):
        stopped = [stop["frames"][0]["line"] for stop in stops]
        blocks = SequenceMatcher(None, stopped, [v.line for v in visits], False).get_opcodes()
        self.counts["stops"] += len(stops)
        for kind, begin, end, first, last in blocks:
            if kind == "equal":
                for stop, visit in zip(stops[begin:end], visits[first:last], strict=True):
                    self.compare_stop(stop, visit, where)
                continue
            for line in stopped[begin:end]:
                self.note("unmatched", f"{where} {line}")
            for visit in visits[first:last]:
                self.counts["values"] += sum(map(is_data, visit.before.values()))
                self.counts["missing"] += sum(map(is_data, visit.before.values()))

    def compare_kernel(self, name, stops, visits):
        """Both are by work item. A line is right if its breakpoint is, in all of them."""
        lines = defaultdict(Counter)
        for item, own in visits.items():
            self.compare_item(stops[item], own, f"{name} {item}")
            for visit in own:
                lines[visit.line][item] += 1
            for stop in stops[item]:
                for line in stop["breakpoints"]:
                    lines[line][item] -= 1
        self.counts.update(kernels=1, lines=len(lines))
        for line, differences in lines.items():
            if any(differences.values()):
                self.note("miscounted", f"{name} {line}: Python less GDB is {dict(differences)}")

    def __str__(self):
        n = self.counts

        def share(bad, whole):
            return f"{100 - 100 * n[bad] / max(n[whole], 1):.2f}%"

        return (
            f"{n['kernels']} kernels ({n['left out']} left out): {n['wrong']} wrong, "
            f"{share('missing', 'values')} of {n['values']:,} values shown, "
            f"{share('miscounted', 'lines')} of {n['lines']:,} lines stop as in Python, "
            f"{n['unmatched']} of {n['stops']:,} stops unmatched"
        )


def check(source, items, options=(), report=None):
    """`items` are indices in the first dimension."""
    report, source = report or Report(), Path(source).resolve()
    code = compile(source.read_text(), source, "exec")
    kernels = launches.load(source)
    with tempfile.TemporaryDirectory() as folder:
        stops, results = record(source, code, list(items), folder, options)
        odd = [
            n
            for n in kernels
            if n not in results or not computes_as_python(*kernels[n], results[n])
        ]
        unadapted = launch(source, odd, folder, [*options, "-ex", "run"], "0") if odd else {}
    for name, kernel in kernels.items():
        if name not in odd:
            visits = plain.run(*kernel)
            visits = {i: list(line_events(visits[i], code)) for i in visits if i[0] in items}
            report.compare_kernel(name, {item: stops[name, item] for item in visits}, visits)
        elif unadapted.get(name) != results.get(name):
            report.note("wrong", f"{name} has other results than without the adapter")
        else:
            report.note(
                "left out", f"Numba {'miscompiles' if name in results else 'refuses'} {name}"
            )
    return report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path, help="files of kernels")
    parser.add_argument("--random", type=int, nargs="+", default=[], metavar="SEED")
    parser.add_argument("--count", type=int, default=4, help="kernels for each seed")
    parser.add_argument("--items", type=int, nargs="+", default=[0, 3, 17])
    parser.add_argument("--device", default="pvc")
    parser.add_argument("--keep", type=Path, help="a folder for the generated source")
    parser.add_argument("--explain", action="store_true", help="list what is not right")
    options, report = parser.parse_args(), Report()
    with tempfile.TemporaryDirectory() as folder:
        if options.random:
            options.sources.append((options.keep or Path(folder)) / "made_up.py")
            options.sources[-1].write_text(generator.module(options.random, options.count, False))
        for source in options.sources:
            check(source, options.items, ["--device", options.device], report)
    print(*report.notes * options.explain, report, sep="\n")
    return int(report.counts["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main())
