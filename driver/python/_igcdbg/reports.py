"""Gets the reports of this process and its descendants from igcdbg: see runtime/delivery.h."""

from __future__ import annotations

import os

# A test may replace `open` and the functions of `os`, and its fixtures outlast its call. pyfakefs
# also replaces them wherever they have been imported by name.
import posix
from io import FileIO

from . import handover

# Different reports, for one test or cell.
LIMIT = 50
SESSION = os.environ["IGCDBG_SESSION"]
# The endings of files that are put back, for igcdbg to print when the run ends.
UNSHOWN, PENDING = ".unshown", ".pending"


class Report:
    def __init__(self, key: str, contents: bytes) -> None:
        header, _, body = contents.partition(b"\n")
        serial, kind = header.split()
        # The same for its repeats.
        self.key = key
        self.contents = contents
        self.serial = int(serial)
        # An interruption is none.
        self.is_finding = kind == b"finding"
        self.text = body.rstrip(b"\0").decode(errors="backslashreplace")
        # In later launches.
        self.repeats = body.count(b"\0")


def describe_repeats(count: int) -> str:
    return f"again in {count} later launch{'es' * (count > 1)}"


def describe(reports: list[Report]) -> str:
    lines = []
    for report in reports[:LIMIT]:
        lines.append(report.text)
        if report.repeats:
            lines.append(f"  and {describe_repeats(report.repeats)}")
    if len(reports) > LIMIT:
        lines.append(f"{len(reports) - LIMIT} more reports are not shown")
    return "\n".join(lines)


class Mailbox:
    """While one is open, igcdbg leaves it to the owner to show reports."""

    def __init__(self) -> None:
        self._folder = ""
        # The texts of the KernelErrors that the main thread has had. The owner empties it.
        self.raised: list[str] = []

    def open(self) -> None:
        if self not in handover.mailboxes:
            self._folder = f"{SESSION}/reports-{os.getpid()}"
            os.makedirs(self._folder, exist_ok=True)
            handover.mailboxes.append(self)

    def close(self) -> None:
        """What is still in it, igcdbg prints when the run ends."""
        if self in handover.mailboxes:
            handover.mailboxes.remove(self)
            for name in posix.listdir(self._folder):
                if name.endswith(PENDING):
                    posix.unlink(f"{self._folder}/{name}")
            if not any(other._folder == self._folder for other in handover.mailboxes):
                posix.rename(self._folder, f"{self._folder}-closed-{os.urandom(8).hex()}")
            self._folder = ""

    def reword(self, text: str) -> str:
        """A report as the owner's user knows the places in it."""
        return text

    def on_mail(self) -> None:
        """Called in the main thread, soon after a launch of this process has had a report."""

    def take(self) -> list[Report]:
        """Oldest first, without those that have reached the main thread as an exception."""
        reports = []
        for name in posix.listdir(self._folder) if self._folder else []:
            if "." not in name:
                with FileIO(f"{self._folder}/{name}") as file:
                    posix.unlink(f"{self._folder}/{name}")
                    reports.append(Report(name, file.readall()))
        reports.sort(key=lambda report: report.serial)
        return [new for new in reports if not any(new.text in text for text in self.raised)]

    def put_back(self, reports: list[Report], ending: str) -> None:
        """Those that are PENDING count as shown once the mailbox is closed."""
        for report in reports:
            with FileIO(f"{self._folder}/{report.key}{ending}", "w") as file:
                file.write(report.contents)

    def fail_the_run(self, finding: Report) -> None:
        try:
            with FileIO(f"{SESSION}/reported", "x") as file:
                file.write(finding.text.partition("\n")[0].encode())
        except FileExistsError:
            return
