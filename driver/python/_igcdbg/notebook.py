"""Shows reports, and what kernels print, under the IPython cell that made the launch."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from . import handover, hooks, reports
from .wrapping import wrap


class CellMailbox(reports.Mailbox):
    def __init__(self, shell: Any) -> None:
        super().__init__()
        self._shell = shell
        self._process = os.getpid()
        self._is_between_cells = False
        # What this cell has had so far, by key.
        self._seen: dict[str, reports.Report] = {}

    def reword(self, text: str) -> str:
        """ipykernel names a cell like a file, /tmp/ipykernel_PID/HASH.py."""
        files = getattr(self._shell.compile, "_filename_map", {})
        numbers = {os.path.basename(file): number for file, number in files.items()}

        def rename(match: re.Match[str]) -> str:
            number = numbers.get(os.path.basename(match[1]))
            return match[0] if number is None else f" at In[{number}]:"

        return re.sub(r" at (\S+):(?=\d)", rename, text)

    def _say(self, text: str) -> None:
        # What the cell has printed comes first.
        sys.stdout.flush()
        sys.stderr.write(f"igcdbg: {self.reword(text)}\n")
        sys.stderr.flush()

    def on_mail(self) -> None:
        # A forked child leaves them to the end of the cell. Between cells, Jupyter would send them
        # to one that has ended, to which a client need not listen.
        if os.getpid() != self._process or self._is_between_cells:
            return
        for report in self.take():
            if report.is_finding:
                self.fail_the_run(report)
            first = self._seen.setdefault(report.key, report)
            if first is not report:
                first.repeats += 1 + report.repeats
            elif len(self._seen) <= reports.LIMIT:
                self._say(report.text)

    def begin_cell(self) -> None:
        self._is_between_cells = False
        with hooks.Contained():
            self.open()
            if handover.output is None:
                handover.output = []
        handover.notify()

    def end_cell(self) -> None:
        # A cell may have run another, as `%%capture` does.
        self._is_between_cells = False
        handover.finish()
        handover.notify()
        self._is_between_cells = hasattr(self._shell, "kernel")
        seen, self._seen = list(self._seen.values()), {}
        self.raised.clear()
        for report in seen[: reports.LIMIT]:
            if report.repeats:
                self._say(
                    f"{report.text.splitlines()[0]}: {reports.describe_repeats(report.repeats)}"
                )
        if len(seen) > reports.LIMIT:
            self._say(f"{len(seen) - reports.LIMIT} more reports are not shown")


def _init_events(original: Any, shell: Any) -> None:
    original(shell)
    with hooks.Contained():
        mailbox = CellMailbox(shell)
        shell.events.register("pre_execute", mailbox.begin_cell)
        shell.events.register("post_execute", mailbox.end_cell)


def install() -> None:
    module = sys.modules["IPython.core.interactiveshell"]
    wrap(module.InteractiveShell, "init_events", _init_events)
