#!/usr/bin/env python3
"""Runs a small program for each of eight libraries on emulated devices, and stops in its kernel.

The released packages are installed into build/applications: from PyPI, from Debian (unpacked
there) and, with micromamba, from conda-forge. Each program starts with empty caches. It is run,
run with --check-races, and then debugged twice, so that it meets the binaries of the runs before.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from usage import children_seconds

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "bench" / "applications"
FOLDER = (ROOT / "build" / "applications").resolve()
PYTHON = FOLDER / "python/bin/python"
TIME_LIMIT = 1800

WHEELS = [
    "tinygrad==0.14.0",
    "loopy==2025.2",
    "islpy==2025.2.5",  # loopy calls functions that later versions lack.
    "pyopencl==2026.1.5",
    "pyfai==2026.9.0",
    "pyclesperanto==0.25.1",
    "cython",
    "wheel",
]
# Without its dependencies, which are NumPy and the package that sends telemetry.
OPENVINO = "openvino==2026.5.1"
BINDINGS = ["pyvkfft==2025.1.1", "pyclblast==1.3.1"]
DPCPP = "dpcpp_linux-64=2025.3.2"
# Under GDB a fault ends its launch. OpenVINO reads a whole block of biases, and drops the rest.
HARMLESS = "out-of-bounds kernel=convolution_gpu_* access=read overrun=127\n"


class Application(NamedTuple):
    program: str
    # How many results it compares.
    results: int
    # With a final *, the first of the program's kernels whose name begins so.
    breakpoint: str
    # What holds at the first stop, by the program's text.
    truth: str
    environment: dict[str, str] = {}
    # GPUs that the library itself refuses.
    refused: tuple[str, ...] = ()
    # How many of the last results are right only if IGC optimises; docs/applications.md says why.
    fragile: int = 0


def sycl(interface: str) -> Application:
    """SYCL's cache on disk is off unless it is asked for."""
    environment = {"ONEAPI_DEVICE_SELECTOR": f"{interface}:gpu", "SYCL_CACHE_PERSISTENT": "1"}
    stop = "with_sycl.cpp:41"
    return Application("with_sycl.cpp", 4, f"{stop} if row == 1", "y == 1", environment, ("skl",))


APPLICATIONS = {
    "tinygrad": Application("with_tinygrad.py", 8, "source.cl:8", "Ridx0 == 0"),
    "loopy": Application("with_loopy.py", 4, "product", "n == 40"),
    "vkfft": Application("with_vkfft.py", 6, "VkFFT_main", "inputs[0].x != 0"),
    "clblast": Application("with_clblast.py", 5, "Xaxpy", "n == 47 && arg_alpha == 2.5"),
    "pyclesperanto": Application("with_pyclesperanto.py", 6, "gaussian_blur_separable", "s == 2"),
    "pyfai": Application("with_pyfai.py", 5, "csr_integrate4", "nbins == 30"),
    "openvino": Application("with_openvino.py", 4, "softmax*", "input != output", {}, ("pvc",), 1),
    "sycl-opencl": sycl("opencl"),
    "sycl-level-zero": sycl("level_zero"),
}


# ---- Installing ----


def call(*words: Any, **options: Any) -> None:
    subprocess.run([str(word) for word in words], check=True, **options)


def install_clblast(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        call("apt-get", "-qq", "download", "libclblast1", "libclblast-dev", cwd=scratch)
        for package in Path(scratch).glob("*.deb"):
            call("dpkg-deb", "--extract", package, folder)


def install_python(folder: Path) -> None:
    clblast = install("clblast", install_clblast, "Debian's")
    (libraries,) = clblast.glob("usr/lib/*/")
    call(sys.executable, "-m", "venv", folder)
    pip = PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"
    call(*pip, *WHEELS)
    call(*pip, "--no-deps", OPENVINO)
    paths = {"CPATH": clblast / "usr/include", "LIBRARY_PATH": libraries, "LD_RUN_PATH": libraries}
    environment = {**os.environ, **paths, "VKFFT_BACKEND": "opencl"}
    call(*pip, "--no-build-isolation", *BINDINGS, env=environment)


def install_sycl(folder: Path) -> None:
    channel = "--override-channels", "--channel", "conda-forge"
    call("micromamba", "create", "--quiet", "--yes", "--prefix", folder, *channel, DPCPP)


def install(name: str, fill: Callable[[Path], None], *versions: str) -> Path:
    folder = FOLDER / name
    stamp, wanted = folder / "installed", " ".join(versions)
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing into {folder}: {wanted}", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        FOLDER.mkdir(parents=True, exist_ok=True)
        fill(folder)
        stamp.write_text(wanted)
    return folder


def prepare(program: Path) -> list[Any]:
    """Returns the command that starts it."""
    if program.suffix == ".py":
        install("python", install_python, *WHEELS, OPENVINO, *BINDINGS)
        return [PYTHON, "-B", program]
    prefix = install("sycl", install_sycl, DPCPP)
    built = prefix / program.stem
    if not built.exists() or built.stat().st_mtime < program.stat().st_mtime:
        flags = "-fsycl", "-g", "-O0", f"-Wl,-rpath,{prefix}/lib"
        call(prefix / "bin/icpx", *flags, program, "-o", built)
    return [built]


# ---- Running ----


class Trial:
    """One application on one device, in a folder that holds all its caches."""

    def __init__(self, igcdbg: Path, device: str, application: Application, folder: Path) -> None:
        self.tool, self.device, self.application, self.folder = igcdbg, device, application, folder
        self.command = prepare(PROGRAMS / application.program)
        self.reports: Counter[str] = Counter()

    def igcdbg(self, *words: Any) -> str:
        # pyclesperanto goes by HOME alone. IGC 2 is still to be found.
        caches = {"HOME": str(self.folder), "XDG_CACHE_HOME": str(self.folder / ".cache")}
        caches["XDG_DATA_HOME"] = os.environ.get("XDG_DATA_HOME") or f"{Path.home()}/.local/share"
        return subprocess.run(
            [str(word) for word in (self.tool, *words)],
            cwd=self.folder,
            env={**os.environ, **caches, **self.application.environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT,
        ).stdout

    def is_right(self, output: str, excused: int = 0) -> bool:
        is_whole = len(re.findall("^right: ", output, re.M)) >= self.application.results - excused
        return is_whole and "was ended by a signal" not in output

    def run(self, *options: Any) -> str:
        """Returns the output if a result is wrong, as the methods below do."""
        output = self.igcdbg("run", "--device", self.device, *options, "--", *self.command)
        places = r"^igcdbg: kernel (.*)\n(?:  .*\n)*? +#0 .* at (.*)"
        found = [f"{what}, at {Path(at).name}" for what, at in re.findall(places, output, re.M)]
        self.reports |= Counter(re.sub(" at 0x[0-9a-f]+", "", report) for report in found)
        return "" if self.is_right(output) else output

    def location(self) -> str:
        location = self.application.breakpoint
        if not location.endswith("*"):
            return location
        names = re.findall(rf"\b{location[:-1]}\w*", self.igcdbg("list", "dumps"))
        return min(names, default=location)

    def debug(self, *more: str) -> str:
        commands = f"break {self.location()}", "run", f"print !!({self.application.truth})", *more
        words = [word for command in commands for word in ("-ex", command)]
        (self.folder / "harmless").write_text(HARMLESS)
        options = "--device", self.device, "--suppress", "harmless", "-batch"
        output = self.igcdbg("gdb", *options, *words, "--args", *self.command)
        stop = r"hit Breakpoint 1[.\d]*, .* at .*:(\d+)\n\1\t(?!in ).*\n\$1 = (1|[tT]rue)\n"
        has_stopped = re.search(stop, output)
        is_right = not more or self.is_right(output, self.application.fragile)
        return "" if has_stopped and is_right else output

    def steps(self) -> dict[str, Callable[[], str]]:
        return {
            "run": lambda: self.run("--dump-dir", "dumps"),
            "races": lambda: self.run("--check-races"),
            # It goes on to the end, which checks the unoptimised kernels too.
            "gdb": lambda: self.debug("delete", "continue"),
            "gdb again": self.debug,
        }


def try_application(igcdbg: Path, device: str, name: str) -> bool:
    """Prints a line with each step's verdict and processor time, and then the reports."""
    if device in APPLICATIONS[name].refused:
        print(f"{device} {name}: does not support this GPU")
        return True
    verdicts, failures = [], []
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(igcdbg, device, APPLICATIONS[name], Path(folder))
        for step, take in trial.steps().items():
            start = children_seconds()
            try:
                failure = take()
            except subprocess.TimeoutExpired:
                failure = f"no result within {TIME_LIMIT} s"
            verdicts.append(
                f"{step} {'FAILED' if failure else 'ok'} ({children_seconds() - start:.0f} s)"
            )
            failures += [f"---- {step}\n{failure[-2500:]}"] * bool(failure)
    reports = [f"    {count} times: {report}" for report, count in trial.reports.items()]
    print(f"{device} {name}: {', '.join(verdicts)}", *reports, *failures, sep="\n", flush=True)
    return not failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", nargs="*", default=["pvc", "dg2"], metavar="DEVICE")
    parser.add_argument("--only", nargs="+", choices=APPLICATIONS, default=APPLICATIONS)
    parser.add_argument("--igcdbg", type=os.path.abspath, default=ROOT / "build" / "igcdbg")
    options = parser.parse_args()
    pairs = [(device, name) for device in options.devices for name in options.only]
    return int(not all([try_application(options.igcdbg, *pair) for pair in pairs]))


if __name__ == "__main__":
    sys.exit(main())
