#!/usr/bin/python3
"""Prints igcdbg's verdict on each seeded bug of tests/bugs, with Oclgrind's on those in OpenCL C
and that of Triton's interpreter on those in Triton.

Usage: /usr/bin/python3 bench/seeded_bugs.py [--igcdbg PROGRAM] [--numba-python PROGRAM]
           [--torch-python PROGRAM]
"""

import argparse
import importlib
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
verdicts = importlib.import_module("bugs.verdicts")
race_verdicts = importlib.import_module("bugs.race_verdicts")


def run(*command: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True)


def ask_oclgrind(program: Path, name: str) -> str:
    """Its first message, and whether the source line that it quotes is one of the bug's."""
    tool = ["oclgrind", "--data-races", "--uninitialized", "--num-threads", "1"]
    # A program from PyOpenCL's cache has no source to quote.
    finished = run("env", "PYOPENCL_NO_CACHE=1", *tool, sys.executable, program, name)
    message = re.search(r"^(\S.*)\n\tKernel: ", finished.stderr, re.MULTILINE)
    if not message and f"When creating kernel '{name}'" in finished.stderr:
        return "cannot load it"
    if not message:
        return "crashes" if finished.returncode != 0 else "nothing"
    title = re.sub(r" at .*| - .*| \(\d+\)| \(?\d.*", "", message[1].replace(" of size", " at "))
    return title + ("" if f"// @ {name}" in finished.stderr else ", at another line")


def ask_interpreter(python: object, name: str) -> str:
    """What it prints or raises, and whether the result is what the kernel's author wanted."""
    finished = run("env", "TRITON_INTERPRET=1", python, verdicts.TRITON_PROGRAM, name)
    said = finished.stderr.strip().rpartition("\n")[2] or "nothing"
    return f"{said}; {finished.stdout.removeprefix(name).strip() or 'crashes'}"


def judge_triton(options: argparse.Namespace) -> int:
    """Returns how many bugs were missed."""
    print("\n| Bug | igcdbg | It names | `TRITON_INTERPRET=1` says |\n|---|---|---|---|")
    program, missed = verdicts.TRITON_PROGRAM, 0
    output = run(options.igcdbg, "run", "--check-races", options.torch_python, program).stderr
    for bug in verdicts.TRITON_BUGS:
        caught = verdicts.is_caught(bug, program, output)
        missed += not caught
        report = "".join(verdicts.reports_of(bug.name, output))
        named = re.search(r"which (?:is|would be) (.*)|failed: (.*)", report)
        ours = f"caught | `{named[1] or named[2]}`" if caught and named else "MISSED |"
        print(f"| `{bug.name}` | {ours} | {ask_interpreter(options.torch_python, bug.name)} |")
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--igcdbg", default=ROOT / "build" / "igcdbg")
    parser.add_argument("--numba-python", default=ROOT / ".venv" / "bin" / "python")
    parser.add_argument("--torch-python", default=ROOT / ".conda" / "torch" / "bin" / "python")
    options = parser.parse_args()
    print("| Bug | Language | igcdbg | Oclgrind |\n|---|---|---|---|")
    missed = 0
    for language, python, program, bugs in (
        ("OpenCL C", sys.executable, verdicts.OPENCL_PROGRAM, verdicts.OPENCL_BUGS),
        ("OpenCL C", sys.executable, race_verdicts.PROGRAM, race_verdicts.BUGS),
        ("OpenCL C", sys.executable, verdicts.CALL_PROGRAM, verdicts.CALL_BUGS),
        ("numba-dpex", options.numba_python, verdicts.NUMBA_PROGRAM, verdicts.NUMBA_BUGS),
    ):
        command = [options.igcdbg, "run", "--check-races"]
        if program == verdicts.CALL_PROGRAM:
            command = ["env", "IGCDBG_TRAPS=0", *command, "--device", "dg2"]
        output = run(*command, python, program).stderr
        for bug in bugs:
            caught = verdicts.is_caught(bug, program, output)
            missed += not caught
            theirs = ask_oclgrind(program, bug.name) if language == "OpenCL C" else ""
            print(f"| `{bug.name}` | {language} | {'caught' if caught else 'MISSED'} | {theirs} |")
    return bool(missed + judge_triton(options))


if __name__ == "__main__":
    sys.exit(main())
