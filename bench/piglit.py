#!/usr/bin/env python3
"""Runs piglit's OpenCL execution tests, and its tests of the image API, on emulated devices.

The tests come from Debian's package, of which only they and their runner are unpacked.
"""

import argparse
import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "build" / "piglit"
SUITES = ("tests/cl/program/execute", "generated_tests/cl")
TESTER = "bin/cl-program-tester"
# Programs of their own, which test the API for images and samplers.
API_TESTS = [
    f"bin/cl-api-{name}"
    for name in ("create-image", "create-sampler", "enqueue-fill-image", "get-image-info")
]
IMAGE_TESTS = r"image|sampler"
WITHOUT_IMAGES = {"pvc"}
TIME_LIMIT = 900
# What piglit says when it skips a test for a feature that docs/device.md states as absent.
ABSENT = {
    "double": r"extension cl_khr_fp64",
    "OpenCL C 2.0": r"lower than clc_version_min: 2",
    "AMD's GPUs": r"device_regex",
    "work-groups of 2^60 items": r"This test should skip",
}


class Result(NamedTuple):
    # "pass", "fail", or "absent" for a test that does not apply.
    verdict: str
    # Of a pass: the fault that igcdbg reported, if the test has one.
    cause: str


def unpack(folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        subprocess.run(["apt-get", "-qq", "download", "piglit"], cwd=scratch, check=True)
        (package,) = Path(scratch).glob("*.deb")
        wanted = [
            f"*/piglit/{part}" for part in (*SUITES, *API_TESTS, TESTER, "lib/libpiglitutil*")
        ]
        reader = ["dpkg-deb", "--fsys-tarfile", str(package)]
        with subprocess.Popen(reader, stdout=subprocess.PIPE) as archive:
            extractor = ["tar", "-x", "-C", scratch, "--wildcards", *wanted]
            subprocess.run(extractor, stdin=archive.stdout, check=True)
        (unpacked,) = Path(scratch).glob("usr/lib/*/piglit")
        unpacked.rename(folder)


def fetch() -> None:
    FOLDER.parent.mkdir(exist_ok=True)
    with open(FOLDER.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not all((FOLDER / name).exists() for name in API_TESTS):
            shutil.rmtree(FOLDER, ignore_errors=True)
            unpack(FOLDER)


def list_tests() -> dict[str, Path]:
    paths = [path for suite in SUITES for path in sorted((FOLDER / suite).rglob("*"))]
    tests = [path for path in paths if path.suffix in (".cl", ".program_test")]
    tests += [FOLDER / name for name in API_TESTS]
    return {str(path.relative_to(FOLDER)): path for path in tests}


def find_cause(output: str) -> str:
    for pattern in (r"^igcdbg: .*", r"^.*error.*", r"^Error at.*\n.*", r"^.*(?i:fail|skip).*"):
        if found := re.search(pattern, output, re.M):
            return " ".join(found[0].split())[:300]
    return output[-300:]


def judge(status: int, output: str) -> Result:
    verdicts = re.findall(r'^PIGLIT: {"result": "(\w+)"', output, re.M)
    if status == 0 and verdicts == ["pass"]:
        return Result("pass", "".join(re.findall(r"(?m)^igcdbg: .* is not compared: .*", output)))
    if found := re.search(r"^igcdbg: kernel .* differs from .*(\n .*)*", output, re.M):
        return Result("fail", " ".join(found[0].split())[:300] + f" ({', '.join(verdicts)})")
    if status == 1 and verdicts == ["pass"]:
        return Result("pass", find_cause(output))
    if status == 0 and verdicts == ["skip"]:
        for feature, pattern in ABSENT.items():
            if re.search(pattern, output):
                return Result("absent", feature)
    return Result("fail", find_cause(output))


def run_test(igcdbg: Path, device: str, test: Path, verb: str = "run") -> Result:
    if device in WITHOUT_IMAGES and re.search(IMAGE_TESTS, test.name):
        return Result("absent", "images")
    program = [FOLDER / TESTER, test] if test.suffix else [test]
    command = [igcdbg, verb, "--device", device, "--", *program]
    try:
        finished = subprocess.run(
            [str(word) for word in command],
            cwd=test.parent,
            env={**os.environ, "LD_LIBRARY_PATH": str(FOLDER / "lib")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT,
        )
    except subprocess.TimeoutExpired:
        return Result("fail", f"no result within {TIME_LIMIT} s")
    return judge(finished.returncode, finished.stdout)


def run_device(options: argparse.Namespace, device: str) -> bool:
    """Prints each failure, each fault report and a summary. Returns whether nothing failed."""
    verb = "crosscheck" if options.crosscheck else "run"
    record = FOLDER / f"results-{device}{'-crosscheck' * options.crosscheck}.json"
    earlier = json.loads(record.read_text()) if options.again and record.exists() else {}
    results = {name: Result(*result) for name, result in earlier.items()}
    tests = {
        name: path
        for name, path in list_tests().items()
        if re.search(options.match, name) and (name not in results or results[name][0] == "fail")
    }
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = pool.map(
            lambda test: run_test(options.igcdbg, device, test, verb), tests.values()
        )
        for name, result in zip(tests, outcomes, strict=True):
            results[name] = result
            record.write_text(json.dumps(results, indent=0))
            if result.verdict != "absent" and result.cause:
                print(f"{device}: {result.verdict}: {name}: {result.cause}", flush=True)
    absent = [result.cause for result in results.values() if result.verdict == "absent"]
    passed = sum(result.verdict == "pass" for result in results.values())
    reported = sum(result.verdict == "pass" and bool(result.cause) for result in results.values())
    applying = len(results) - len(absent)
    skipped = ", ".join(f"{absent.count(cause)} for {cause}" for cause in sorted(set(absent)))
    print(
        f"{device}: {passed} of {applying} pass ({passed / max(applying, 1):.1%}),",
        f"{reported} of them with a fault report;",
        f"skipped: {skipped or 'none'}",
        flush=True,
    )
    return passed == applying


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", nargs="*", default=["pvc"], metavar="DEVICE")
    parser.add_argument("--match", default="", help="only tests whose path has this pattern")
    parser.add_argument("--again", action="store_true", help="only what failed or was not run")
    parser.add_argument("--crosscheck", action="store_true", help="an alarm fails its test")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="tests at once")
    parser.add_argument("--igcdbg", type=os.path.abspath, default=ROOT / "build" / "igcdbg")
    options = parser.parse_args()
    fetch()
    return int(not all([run_device(options, device) for device in options.devices]))


if __name__ == "__main__":
    sys.exit(main())
