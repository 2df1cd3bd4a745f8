#!/usr/bin/env python3
"""Runs Triton's own tutorials, and a seeded sample of its test_core.py, on emulated devices.

CHECKOUT is the source of intel-xpu-backend-for-triton at the tag of the installed Triton. The
Python needs PyTorch, Triton, pytest and, for tutorial 04, tabulate.
"""

import argparse
import contextlib
import io
import json
import os
import random
import re
import runpy
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from usage import children_seconds

ROOT = Path(__file__).resolve().parent.parent
MATRIX_TUTORIALS = ("03", "06")


# ---- Inside the program that igcdbg runs ----


def check_dropout(names: dict[str, Any]) -> None:
    """Tutorial 04 only prints."""
    torch = names["torch"]
    x = torch.randn(5000, device=names["DEVICE"])
    keep = (torch.rand_like(x) > 0.5).to(torch.int32)
    assert torch.equal(names["dropout"](x, x_keep=keep, p=0.5), 2 * x * keep)
    first, again, other = (names["seeded_dropout"](x, p=0.5, seed=seed) for seed in (1, 1, 2))
    assert torch.equal(first, again) and not torch.equal(first, other)
    assert torch.equal(first, 2 * x * (first != 0)) and 2300 < (first != 0).sum() < 2700


def run_tutorial(path: str) -> None:
    """02 and 05 assert their results. 06 has a test that it does not call."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        names = runpy.run_path(path, run_name="__main__")
    number = Path(path).name[:2]
    if number == "01":
        assert "between torch and triton is 0.0" in printed.getvalue()
    elif number == "03":
        assert "Torch match" in printed.getvalue() and "Torch differ" not in printed.getvalue()
    elif number == "04":
        check_dropout(names)
    elif number == "06":
        names["test_op"](1, 2, 1024, 64, causal=True)


class Sampler:
    """A plugin of pytest's. It takes cases in a seeded order until enough have passed or failed;
    those that Triton itself skips or expects to fail on Intel's GPUs do not count."""

    def __init__(self, seed: int, count: int, log: str) -> None:
        self.seed, self.count, self.log = seed, count, Path(log)

    def pytest_collection_modifyitems(self, session: Any, items: list[Any]) -> None:
        self.session = session
        items.sort(key=lambda item: item.nodeid)
        random.Random(self.seed).shuffle(items)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when != "call" and report.passed:
            return
        crash = getattr(report.longrepr, "reprcrash", None)
        reported = re.search(r"^igcdbg: kernel .*", report.capstderr, re.MULTILINE)
        cause = " ".join(crash.message.split())[:300] if crash else ""
        with self.log.open("a") as log:
            name = report.nodeid.partition("::")[2]
            print(json.dumps([report.outcome, name, cause, reported and reported[0]]), file=log)
        self.count -= not report.skipped
        if self.count == 0:
            self.session.shouldstop = "the sample is complete"


def run_sample(path: str, seed: str, count: str, log: str) -> None:
    import pytest

    words = [path, "--device=xpu", "-q", "--tb=line", "-p", "no:cacheprovider"]
    pytest.main(words, plugins=[Sampler(int(seed), int(count), log)])


# ---- Outside ----


def call(options: argparse.Namespace, words: list[Any], function: str, *arguments: Any) -> Any:
    code = f"import sys, triton_upstream; triton_upstream.{function}(*sys.argv[1:])"
    words = words + ["--check-races"] * options.check_races
    command = [options.igcdbg, "run", *words, "--", options.python, "-B", "-c", code, *arguments]
    path = os.pathsep.join(filter(None, [str(ROOT / "bench"), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": path}
    return subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)


def tutorials(options: argparse.Namespace, device: str) -> bool:
    paths = sorted(options.checkout.glob("python/tutorials/0[1-6]-*.py"))
    passed = 0
    for path in paths:
        with tempfile.TemporaryDirectory() as dumps:
            start = children_seconds()
            result = call(options, ["--device", device, "--dump-dir", dumps], "run_tutorial", path)
            dpas = sum(asm.read_text().count(" dpas.") for asm in Path(dumps).glob("*/*.asm"))
        is_right = result.returncode == 0 and (dpas > 0 or path.name[:2] not in MATRIX_TUTORIALS)
        passed += is_right
        verdict = "right" if is_right else f"FAILED\n{result.stderr[-2000:]}"
        print(f"{device} {path.name}: {children_seconds() - start:.0f} s, {dpas} dpas, {verdict}")
    return passed == 6


def core(options: argparse.Namespace, device: str) -> bool:
    path = options.checkout / "python/test/unit/language/test_core.py"
    with tempfile.NamedTemporaryFile("r") as log:
        arguments = path, options.seed, options.count, log.name
        result = call(options, ["--device", device], "run_sample", *arguments)
        cases = [json.loads(line) for line in log]
    for outcome, name, cause, reported in cases:
        if outcome == "failed" or reported:
            print(f"{device} {outcome} {name}", *filter(None, [cause, reported]), sep="\n    ")
    totals = Counter(case[0] for case in cases)
    print(f"{device} test_core.py, seed {options.seed}:", dict(totals))
    if totals["passed"] + totals["failed"] < options.count:
        print("It ended early:", result.stdout[-2000:], result.stderr[-2000:], sep="\n")
    return totals["passed"] >= 0.95 * options.count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, metavar="CHECKOUT")
    parser.add_argument("--only", choices=["tutorials", "core"])
    parser.add_argument("--device", nargs="+", default=["pvc", "bmg"])
    parser.add_argument("--check-races", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=300, help="of test_core.py's cases")
    parser.add_argument("--igcdbg", type=Path, default=ROOT / "build/igcdbg")
    parser.add_argument("--python", type=Path, default=ROOT / ".conda/torch/bin/python")
    options = parser.parse_args()
    if not (options.checkout / "python/tutorials").is_dir():
        parser.error(f"{options.checkout} has no folder python/tutorials")
    parts = [part for part in (tutorials, core) if options.only in (None, part.__name__)]
    sys.exit(not all([part(options, device) for part in parts for device in options.device]))


if __name__ == "__main__":
    main()
