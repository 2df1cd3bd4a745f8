"""Compares what GDB shows of Triton kernels with Triton's interpreter, which computes in NumPy.

Run it with a Python that has Triton and torch. A file of kernels has a dictionary LAUNCHES. There
is a breakpoint on the last line of each statement. The stops must be those of sys.settrace, in
their order, and at each one every variable of every frame must have the interpreter's shape and
elements.
"""

import argparse
import ast
import os
import re
import runpy
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

# The GPU's exp and the order of its sums are not NumPy's, and a half may round the other way.
TOLERANCE = {"rtol": 2e-3, "atol": 2e-3}


def launch(options):
    import torch

    launches = runpy.run_path(options.file)["LAUNCHES"]
    for name in options.only or launches:
        torch.manual_seed(options.seed)
        launches[name]()


def plain(value):
    """One of the interpreter's values as (kind, data)."""
    import triton.language as tl

    value = value.value if isinstance(value, tl.constexpr) else value
    if isinstance(value, (tuple, tl.tuple)):
        return "tuple", [plain(item) for item in value]
    if not isinstance(value, tl.tensor):
        if isinstance(value, tl.dtype):
            return "text", str(value).replace("fp", "float")
        is_number = isinstance(value, (int, float))
        return ("numbers", np.array(value)) if is_number else ("text", str(value))
    handle = value.handle
    if hasattr(handle, "block_shape"):
        parts = handle.shape, handle.strides, handle.offsets
        numbers = [tuple(int(item.data[0]) for item in part) for part in parts]
        return "text", "shape={}, strides={}, offsets={}".format(*numbers)
    shape = [int(extent.value) for extent in value.shape]
    data = np.broadcast_to(handle.data, shape).copy() if shape else handle.data.ravel()[0]
    if value.dtype.is_ptr():
        return "pointers", (data.astype(np.int64), value.dtype.element_ty.primitive_bitwidth // 8)
    return "numbers", data


def interpret(options, statements):
    """For each line event: the arguments' addresses, and each frame's name, line and variables."""
    programs, stack, bases, lines = [], [], {}, {}
    launches = Counter()
    functions = {name for name, _ in statements.values()}

    def on_line(frame, event, _):
        if event == "return":
            stack.pop()
        elif event == "line" and frame.f_lineno in statements:
            before, lines[frame] = lines.get(frame), frame.f_lineno
            if before != frame.f_lineno and statements.get(before) == statements[frame.f_lineno]:
                return on_line  # another line of the same statement
            frames = [
                (*statements[f.f_lineno], {k: plain(v) for k, v in f.f_locals.items()})
                for f in reversed(stack)
            ]
            programs[-1][1].append((dict(bases), frames))
        return on_line

    def on_call(frame, *_):
        code = frame.f_code
        if code.co_filename != options.file or code.co_name not in functions:
            return None
        if stack and frame.f_back.f_back is not stack[-1]:
            return None  # a function that tl.reduce calls
        if not stack:
            ids = sys.modules["triton.runtime.interpreter"].interpreter_builder.grid_idx
            launches[ids] += 1
            programs.append(((launches[0, 0, 0], ids[::-1]), []))
            values = {name: plain(value) for name, value in frame.f_locals.items()}
            bases.update({k: data[0] for k, (kind, data) in values.items() if kind == "pointers"})
        stack.append(frame)
        return on_line

    os.environ["TRITON_INTERPRET"] = "1"
    __import__("torch"), __import__("triton")
    sys.settrace(on_call)
    launch(options)
    sys.settrace(None)
    # A GPU's first axis changes fastest, and the interpreter's last.
    return [event for _, events in sorted(programs, key=lambda each: each[0]) for event in events]


def is_docstring(statement):
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def header(statement):
    if isinstance(statement, (ast.If, ast.While)):
        return statement.test
    return statement.iter if isinstance(statement, ast.For) else statement


def find_statements(path):
    """For each line of a statement in a kernel, its function's name and its first line."""
    return {
        line: (function.name, node.lineno)
        for function in ast.parse(Path(path).read_text()).body
        if isinstance(function, ast.FunctionDef)
        and any("jit" in ast.unparse(decorator) for decorator in function.decorator_list)
        for node in ast.walk(function)
        if isinstance(node, ast.stmt) and node is not function and not is_docstring(node)
        for line in range(node.lineno, header(node).end_lineno + 1)
    }


def questions(name, value):
    """Expressions for GDB, each with the value that it must have."""
    kind, data = value
    if kind == "tuple":
        return [each for i, item in enumerate(data) for each in questions(f"{name}[{i}]", item)]
    is_block = kind != "text" and np.ndim(data[0] if kind == "pointers" else data)
    if kind == "pointers" and is_block:
        return [(f"{name}.tolist(), {name}.T[..., :1]", value)]
    return [(f"{name}.tolist()" if is_block else name, value)]


def is_right(text, value, bases):
    kind, data = value
    if kind == "text":
        return data in text if data.startswith("shape=") else text == data
    if kind == "pointers":
        addresses, size = data
        label = re.search(r"\(offsets? (-?\d+ )?into (\w+)", text)
        if not label:
            return False
        offsets = ast.literal_eval(label[1] or text[1 : text.index(", array(")])
        return np.array_equal(np.array(offsets) * size + bases[label[2]], addresses)
    shown = np.array(eval(text, {"inf": np.inf, "nan": np.nan}))
    if shown.shape != np.shape(data):
        return False
    if np.asarray(data).dtype.kind == "f":
        return np.allclose(shown, data, equal_nan=True, **TOLERANCE)
    return shown.tolist() == np.asarray(data).tolist()


def ask_gdb(options, statements, events):
    """What GDB prints for each question, in order."""
    last_lines = {statement: line for line, statement in sorted(statements.items())}.values()
    commands = [f"break {Path(options.file).name}:{line}" for line in last_lines]
    for index, (_, frames) in enumerate(events):
        commands += ["continue" if index else "run"]
        for level, (_, _, variables) in enumerate(frames):
            asked = [text for item in variables.items() for text, _ in questions(*item)]
            for command in [f"frame {level}", *(f"pp {text}" for text in asked)]:
                commands += ["echo <<<", command, "echo >>>\\n"]
    with tempfile.NamedTemporaryFile("w") as script:
        print(*commands, "continue", sep="\n", file=script, flush=True)
        debugger = [options.igcdbg, "gdb", "--device", options.device, "--gdb", options.gdb]
        program = [sys.executable, *sys.argv, "--launch"]
        output = subprocess.run(
            [*debugger, "-nx", "-batch", "-x", script.name, "--args", *program],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env={name: text for name, text in os.environ.items() if name != "TRITON_INTERPRET"},
        ).stdout
    return output, [text.strip() for text in re.findall(r"<<<(.*?)>>>", output, re.DOTALL)]


def compare(events, answers):
    counts, answers = Counter(), iter(answers)
    for bases, frames in events:
        counts["stops"] += 1
        for function, line, variables in frames:
            place = next(answers, "nothing").partition("\n")[0]
            if not re.match(rf"#\d+ .*\b{function} \(.*:{line}$", place):
                print(f"expected {function} at line {line}, but GDB has {place}")
                counts["wrong"] += 1
                return counts
            for text, value in (each for item in variables.items() for each in questions(*item)):
                answer = next(answers, "Error")
                data = value[1][0] if value[0] == "pointers" else value[1]
                counts["values"] += 1
                counts["elements"] += np.size(data)
                problem = "missing" if "Error" in answer else None
                if problem or not is_right(answer, value, bases):
                    counts[problem or "wrong"] += 1
                    print(f"{function}:{line}: {text} is {answer[:200]}\n  not {str(data)[:200]}")
    return counts


def main():
    root = Path(__file__).resolve().parents[2]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=os.path.abspath)
    parser.add_argument("--only", nargs="+", help="these launches")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="pvc")
    parser.add_argument("--gdb", default="gdb")
    parser.add_argument("--igcdbg", default=root / "build/igcdbg")
    parser.add_argument("--launch", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.launch:
        return launch(options)
    statements = find_statements(options.file)
    events = interpret(options, statements)
    output, answers = ask_gdb(options, statements, events)
    counts = compare(events, answers)
    print(
        ", ".join(f"{counts[key]} {key}" for key in "stops values elements wrong missing".split())
    )
    if "exited normally" not in output:
        return f"the program has not ended:\n{output[-1000:]}"
    return bool(counts["wrong"] or counts["missing"] or not events)


if __name__ == "__main__":
    sys.exit(main())
