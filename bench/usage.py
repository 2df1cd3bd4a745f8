"""What a command costs, with its children."""

import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float  # elapsed
    cpu_seconds: float
    megabytes: float  # resident at the peak, with the pages of mapped files


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str], folder: Path, status: int = 0) -> Usage:
    """The peak is GNU time's: it forks from a small process, as Python cannot."""
    with tempfile.NamedTemporaryFile("r") as report:
        start, cpu_start = time.perf_counter(), children_seconds()
        result = subprocess.run(
            ["/usr/bin/time", "--quiet", "-f", "%M", "-o", report.name, *command],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        if result.returncode != status:
            raise subprocess.CalledProcessError(result.returncode, command[:2])
        seconds = time.perf_counter() - start
        return Usage(seconds, children_seconds() - cpu_start, int(report.read()) / 1000)
