#!/usr/bin/env python3
"""Runs the test suites of dpnp, numba-dpex, dpctl and PyOpenCL on an emulated device.

The released packages are installed from PyPI, which takes about 6 GB. Results are kept, so a run
that was interrupted goes on where it was. docs/libraries.md has the method.
"""

import argparse
import contextlib
import json
import os
import random
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from suites_causes import FAILURES, REPORTS, Cause

ROOT = Path(__file__).resolve().parent.parent
TARGET = 0.99
PYTEST = "pytest==9.2.0"
PYOPENCL = "pyopencl==2026.1.5"
ENVIRONMENTS = {
    "dpnp": ["dpnp==0.20.0", "dpctl==0.22.1", "dpcpp-cpp-rt==2026.2.1", "mkl==2026.2.0"]
    + ["numpy==2.4.6", "scipy==1.17.1", "cython"],
    "numba-dpex": ["-r", str(ROOT / "samples/requirements.txt")],
    "pyopencl": [PYOPENCL, "numpy==2.4.6", "scipy==1.17.1", "mako"],
}


class Suite(NamedTuple):
    environment: str
    # A pattern for its folder, in the environment.
    tests: str
    is_sampled: bool
    backend: str = "opencl"
    device: str = "pvc"
    # Its parameters depend on the interface, so a list of its own would give another sample.
    same_tests_as: str = ""


PACKAGES = "lib/python3*/site-packages"
SUITES = {
    "dpnp": Suite("dpnp", f"{PACKAGES}/dpnp/tests", True),
    "dpnp-level-zero": Suite(
        "dpnp", f"{PACKAGES}/dpnp/tests", True, "level_zero", same_tests_as="dpnp"
    ),
    "numba-dpex": Suite("numba-dpex", f"{PACKAGES}/numba_dpex/tests", True),
    "dpctl": Suite("dpnp", f"{PACKAGES}/dpctl/tests", False),
    "dpctl-level-zero": Suite("dpnp", f"{PACKAGES}/dpctl/tests", False, "level_zero"),
    "pyopencl": Suite("pyopencl", "pyopencl-*/test", False, device="skl"),
}

# A line of the log: the test, its outcome (pass, fail or skip), a text, and igcdbg's reports.
Result = dict[str, Any]


def install(folder: Path) -> None:
    words = [PYTEST, *ENVIRONMENTS[folder.name]]
    stamp = folder / "installed"
    if stamp.exists() and stamp.read_text() == " ".join(words):
        return
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [str(folder / "bin/pip"), "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "--no-compile", *words], check=True)
    if PYOPENCL in words:
        # Its wheel has no tests.
        source = ["download", "--no-deps", "--no-binary", "pyopencl", PYOPENCL]
        subprocess.run([*pip, *source], cwd=folder, check=True)
        with tarfile.open(max(folder.glob("pyopencl-*.tar.gz"))) as archive:
            archive.extractall(folder, [entry for entry in archive if "/test/" in entry.name])
    stamp.write_text(" ".join(words))


class Run:
    """One suite on one device."""

    def __init__(self, name: str, options: argparse.Namespace) -> None:
        self.name, self.suite, self.options = name, SUITES[name], options
        self.device = options.device or self.suite.device
        self.environment = options.folder / self.suite.environment
        label = "-".join(filter(None, [name, self.device, options.label]))
        self.log = options.folder / f"{label}.jsonl"
        self.log.touch()

    def pytest(self, files: list[str], job: dict[str, Any]) -> None:
        (tests,) = self.environment.glob(self.suite.tests)
        command = [self.options.igcdbg, "run", "--device", self.device, "--jobs", "1"]
        command += ["--no-default-suppressions", "--"]
        command += [self.environment / "bin/python", "-m", "pytest", "-q", "--tb=short"]
        command += ["-p", "suites_plugin", "-p", "no:igcdbg", "-p", "no:cacheprovider"]
        command += ["-c", os.devnull, "--rootdir", tests, "--confcutdir", tests]
        command += ["--continue-on-collection-errors", *(tests / file for file in files)]
        with (
            tempfile.TemporaryDirectory() as scratch,
            self.log.with_suffix(".txt").open("a") as output,
        ):
            running = Path(scratch, "running")
            job = {"log": str(self.log), "running": str(running), **job}
            Path(scratch, "job").write_text(json.dumps(job))
            variables = {
                "SUITES_JOB": f"{scratch}/job",
                "PYTHONPATH": str(ROOT / "bench"),
                "PYTHONHASHSEED": "0",
                "ONEAPI_DEVICE_SELECTOR": f"{self.suite.backend}:*",
            }
            with subprocess.Popen(
                command,
                cwd=scratch,
                env={**os.environ, **variables},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            ) as process:
                cause = self.watch(process, running)
            if running.exists():
                result = {"test": running.read_text(), "outcome": "fail", "text": cause}
                with self.log.open("a") as log:
                    print(json.dumps({**result, "reports": []}), file=log)

    def watch(self, process: subprocess.Popen[bytes], running: Path) -> str:
        """Returns how the process ended."""
        test, start = "", time.monotonic()
        while process.poll() is None:
            time.sleep(1)
            with contextlib.suppress(FileNotFoundError):
                if (now := running.read_text()) != test:
                    test, start = now, time.monotonic()
            if time.monotonic() - start > self.options.time_limit:
                process.terminate()
                return f"no result within {self.options.time_limit} s"
        return f"the process died, with status {process.returncode}"

    def tests(self) -> list[str]:
        """All of them, in the order in which they are taken."""
        if self.suite.same_tests_as:
            return Run(self.suite.same_tests_as, self.options).tests()
        listed = self.log.with_suffix(".list")
        if not listed.exists():
            self.pytest([""], {"list": str(listed)})
        if not listed.exists():
            sys.exit(f"{self.name}: pytest found no tests; see {self.log.with_suffix('.txt')}")
        names: list[str] = json.loads(listed.read_text())
        if self.suite.is_sampled:
            names.sort()
            random.Random(self.options.seed).shuffle(names)
        return [name for name in names if re.search(self.options.match, name)]

    def results(self) -> dict[str, Result]:
        lines = map(json.loads, self.log.read_text().splitlines())
        return {result["test"]: result for result in lines}

    def sample(self) -> list[str]:
        """The first tests, up to where enough of them apply, or have yet to run."""
        names, results = self.tests(), self.results()
        left = self.options.count if self.suite.is_sampled else len(names)
        for index, name in enumerate(names):
            left -= name not in results or judge(results[name], defaultdict(list)) != "absent"
            if left == 0:
                return names[: index + 1]
        return names

    def run_some(self, names: list[str], count: int) -> list[str]:
        """Returns those that the process did not reach."""
        start = len(self.log.read_text())
        files = sorted({name.partition("::")[0] for name in names})
        self.pytest(files, {"tests": names, "count": count})
        reached = {json.loads(line)["test"] for line in self.log.read_text()[start:].splitlines()}
        if not reached:
            sys.exit(f"{self.name}: {names[0]} did not start; see {self.log.with_suffix('.txt')}")
        return [name for name in names if name not in reached]

    def run(self) -> None:
        results = self.results()
        again = [name for name in self.sample() if name in results and self.repeats(results[name])]
        while again:
            again = self.run_some(again, len(again))
        while count := len(set(self.sample()) - set(results := self.results())):
            # With some to spare, for those that will be skipped.
            names = [name for name in self.tests() if name not in results]
            self.run_some(names[: 2 * count + 20], count)

    def repeats(self, result: Result) -> bool:
        return bool(self.options.again and re.search(self.options.again, describe(result)))


def describe(result: Result) -> str:
    return " ".join([result["outcome"], result["test"], result["text"], *result["reports"]])


def explain(text: str, causes: list[Cause]) -> Cause | None:
    return next((cause for cause in causes if re.search(cause.pattern, text, re.S)), None)


def first_error(result: Result) -> str:
    found = re.search(r"^E +(.*)", result["text"], re.M)
    return str(found[1] if found else result["text"].partition("\n")[0])[:200]


def judge(result: Result, notes: dict[str, list[str]]) -> str:
    """Returns "pass", "fail" or "absent", and files the test under each note that it gets."""
    verdict, name = result["outcome"], result["test"]
    if verdict == "skip":
        verdict = "absent"
        notes[f"skipped by the suite: {' '.join(result['text'].split())[:100]}"].append(name)
    elif verdict == "fail":
        cause = explain(f"{name} {result['text']}", FAILURES)
        verdict = cause.verdict if cause else "fail"
        text = cause.text if cause else f"NO KNOWN CAUSE: {first_error(result)}"
        notes[f"{'does not apply' if verdict == 'absent' else 'fails'}: {text}"].append(name)
    texts = set()
    for report in result["reports"]:
        cause = explain(f"{report} {name}", REPORTS)
        texts.add(cause.text if cause else f"NO KNOWN CAUSE: {report.splitlines()[0]}")
        # Until it is shown to be the library's bug, a report is taken for a false one.
        verdict = verdict if cause and cause.verdict == "pass" else "fail"
    for text in texts:
        notes[f"reported: {text}"].append(name)
    return str(verdict)


def summarise(run: Run) -> tuple[str, bool]:
    """Prints the causes. Returns a row of the table, and whether it meets the target."""
    sample, results = run.sample(), run.results()
    finished = [results[name] for name in sample if name in results]
    notes: dict[str, list[str]] = defaultdict(list)
    counts = Counter(judge(result, notes) for result in finished)
    for note, names in sorted(notes.items()):
        print(f"{run.name}: {len(names)} {note}")
        for name in [] if note.startswith("skipped") else names:
            print(f"    {name[:150]}")
    share = counts["pass"] / max(1, counts["pass"] + counts["fail"])
    missing = len(sample) - len(finished)
    cells = [run.name, f"`{run.device}`", len(run.tests()), counts["pass"], counts["fail"]]
    cells += [counts["absent"], missing, f"{share:.1%}"]
    cells += [sum(bool(result["reports"]) for result in finished)]
    return f"| {' | '.join(map(str, cells))} |", share >= TARGET and not missing


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)}; by default all")
    add("--device", help="by default pvc, and for PyOpenCL skl, which has images and double")
    add("--seed", type=int, default=1)
    add("--count", type=int, default=300, help="of a sample's tests that apply")
    add("--match", default="", metavar="PATTERN", help="take only tests with such a name")
    add("--label", help="keep the results apart under this name, as for another compiler")
    add(
        "--again",
        nargs="?",
        const="^fail",
        metavar="PATTERN",
        help="repeat the failures, or the tests whose outcome, name, message or reports match",
    )
    add("--no-run", action="store_true", help="only print the results so far")
    add("--time-limit", type=int, default=1800, metavar="SECONDS", help="for one test")
    add("--folder", type=Path, default=ROOT / "build/suites", help="for packages and results")
    add("--igcdbg", type=Path, default=ROOT / "build/igcdbg")
    options = parser.parse_args()
    for name in set(options.suites) - set(SUITES):
        parser.error(f"there is no suite '{name}'")
    options.folder, options.igcdbg = options.folder.resolve(), options.igcdbg.resolve()
    return options


def main() -> None:
    options = parse_options()
    options.folder.mkdir(parents=True, exist_ok=True)
    summaries = []
    for name in options.suites or SUITES:
        run = Run(name, options)
        install(run.environment)
        if not options.no_run:
            run.run()
        summaries.append(summarise(run))
    print("| Suite | GPU | Tests | Pass | Fail | Do not apply | Not run | Share | With a report |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|", *(row for row, _ in summaries), sep="\n")
    sys.exit(not all(is_met for _, is_met in summaries))


if __name__ == "__main__":
    main()
