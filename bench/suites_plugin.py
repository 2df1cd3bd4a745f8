"""The part of suites.py that runs inside pytest. It lists tests, or runs those that it is given.

SUITES_JOB names a JSON file with the job. The log gets a line of JSON for each test that ends.
Another file names the test that is running, in case the process dies.
"""

import json
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from _igcdbg.reports import Mailbox

JOB = json.loads(Path(os.environ["SUITES_JOB"]).read_text())
FUNCTIONS = {name.partition("[")[0].rpartition("::")[2] for name in JOB.get("tests", [])}
mailbox = Mailbox()
phases: list[Any] = []


def name_of(item: Any) -> str:
    """Without the addresses that some parameters print, which change from run to run."""
    return re.sub(r"0x[0-9a-f]{8,}", "0x", item.nodeid)


def write(**record: Any) -> None:
    with open(JOB["log"], "a") as log:
        print(json.dumps(record), file=log)


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(name: str) -> list[Any] | None:
    """Most of the time of collecting goes to the parameters of functions that will not run."""
    is_unwanted = FUNCTIONS and name.startswith("test") and name not in FUNCTIONS
    return [] if is_unwanted else None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[Any]) -> None:
    by_name = {name_of(item): item for item in items}
    if "tests" in JOB:
        items[:] = [by_name[name] for name in JOB["tests"] if name in by_name]
        for name in set(JOB["tests"]) - set(by_name):
            write(test=name, outcome="fail", text="pytest did not collect it", reports=[])
    else:
        Path(JOB["list"]).write_text(json.dumps(list(by_name)))
        items.clear()


def pytest_runtest_logreport(report: Any) -> None:
    phases.append(report)


def judge() -> tuple[str, str]:
    for phase in phases:
        if phase.failed:
            return "fail", phase.longreprtext[-3000:]
    for phase in phases:
        if hasattr(phase, "wasxfail") and phase.skipped:
            return "skip", f"expected to fail: {phase.wasxfail}"
        if phase.skipped:
            return "skip", phase.longrepr[2].removeprefix("Skipped: ")
    return "pass", ""


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: Any) -> Iterator[None]:
    mailbox.open()
    phases.clear()
    Path(JOB["running"]).write_text(name_of(item))
    start = time.monotonic()
    yield
    outcome, text = judge()
    if outcome == "fail":
        text += "\n" + phases[-1].capstderr[-2000:]
    reports = [report.text for report in mailbox.take()]
    seconds = round(time.monotonic() - start, 1)
    write(test=name_of(item), outcome=outcome, text=text, reports=reports, seconds=seconds)
    os.unlink(JOB["running"])
    JOB["count"] -= outcome != "skip"
    if JOB["count"] == 0:
        item.session.shouldstop = "the sample is complete"
