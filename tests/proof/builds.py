"""Compiles the checker's kernels, and keeps each build as a capture.

A capture has the machine code, the dumps and the launches, so a change to the rebuild is checked
again without Numba or IGC.
"""

import fcntl
import hashlib
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ.get("IGCDBG_TEST_BUILD", ROOT / "build")).resolve()
NUMBA_PYTHON = Path(os.environ.get("IGCDBG_TEST_VENV", ROOT / ".venv")) / "bin" / "python"
DATA_HOME = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
IGC_OPTIONS = {"noopt": "-g -cl-opt-disable", "opt": "-g"}


@dataclass(frozen=True)
class Build:
    """`device` may end in -igc2. `level` is Numba's, or C."""

    device: str
    level: str
    igc: str

    def __str__(self):
        return f"{self.device}, level {self.level}, {self.igc}"


def key_of(data):
    return hashlib.sha256(data).hexdigest()[:12]


def place_for(folder, source):
    """Dumps record the source's path, so that is part of the key."""
    key = key_of(bytes(source) + source.read_bytes() + (HERE / "launches.py").read_bytes())
    place = Path(folder, f"{source.stem}-{key}")
    place.mkdir(parents=True, exist_ok=True)
    return place


@contextmanager
def locked(path):
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield path


def make_spirv(place, source, level):
    with locked(place / f"spirv-{level}") as folder:
        if not folder.exists():
            (partial := folder.with_suffix(".partial")).mkdir(exist_ok=True)
            settings = {"NUMBA_DPEX_OPT": level, **({"NUMBA_OPT": "0"} if level == "0" else {})}
            # A dump from a real GPU was made without our package.
            settings["IGCDBG_PYTHON"] = "0"
            command = [BUILD / "igcdbg", "run", "--", NUMBA_PYTHON, HERE / "on_device.py"]
            subprocess.run([*command, source, partial], env=os.environ | settings, check=True)
            partial.rename(folder)
    return folder


def make_capture(folder, source, build):
    """The capture, and the names of the kernels in it. One that a compiler refuses is left out."""
    place = place_for(folder, source)
    device, _, is_igc2 = build.device.partition("-")
    with locked(place / f"{build.device}-{build.level}-{build.igc}.zip") as capture:
        names = capture.with_suffix(".names")
        if not names.exists():
            spirv = make_spirv(place, source, build.level) if source.suffix == ".py" else ""
            settings = {"IGCDBG_BUILD_OPTIONS": ""}
            if is_igc2 and "IGCDBG_OCLOC" not in os.environ:
                settings["IGCDBG_OCLOC"] = str(DATA_HOME / "igcdbg/igc-2/bin/ocloc")
            command = [BUILD / "igcdbg", "run", "--device", device, "--capture", capture, "--"]
            command += [sys.executable, HERE / "replay.py", source, IGC_OPTIONS[build.igc], spirv]
            done = subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE)
            if not capture.exists():
                done.check_returncode()
            names.write_bytes(done.stdout)
    return capture, names.read_text().split()
