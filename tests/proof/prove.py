"""Checks every value that igcdbg would show against a plain run of the same source.

Prints one row for each build, with the same figures for IGC's own DWARF. Exits with 1 if igcdbg
shows a wrong value.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import compare
import plain

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ.get("IGCDBG_TEST_BUILD", ROOT / "build")).resolve()
NUMBA_PYTHON = Path(os.environ.get("IGCDBG_TEST_VENV", ROOT / ".venv")) / "bin" / "python"
IGC_OPTIONS = {"noopt": "-g -cl-opt-disable", "opt": "-g"}
# These have no double.
NARROW_DEVICES = ("dg2", "tgllp")


def make_spirv(folder, level, names):
    """Runs the real numba-dpex, once for a level, and keeps each kernel's SPIR-V."""
    folder = Path(folder, f"level-{level}")
    names = [name for name in names if not (folder / f"{name}.spv").exists()]
    if names:
        folder.mkdir(parents=True, exist_ok=True)
        settings = {"NUMBA_DPEX_OPT": level, **({"NUMBA_OPT": "0"} if level == "0" else {})}
        command = [BUILD / "igcdbg", "run", "--dump-dir", folder / "dumps", "--", NUMBA_PYTHON]
        environment = {**os.environ, **settings, "IGCDBG_TRAPS": "0"}
        subprocess.run([*command, HERE / "on_device.py", *names], env=environment, check=True)
        for name, module in zip(names, sorted(folder.glob("dumps/*/*.spv")), strict=True):
            module.rename(folder / f"{name}.spv")
        shutil.rmtree(folder / "dumps")
    return folder


def trace(device, *program):
    with tempfile.NamedTemporaryFile() as output:
        library = next(BUILD.glob("**/libigcdbg-opencl.so"))
        command = [BUILD / "tests/proof/trace", device, library, output.name, sys.executable]
        environment = {**os.environ, "IGCDBG_BUILD_OPTIONS": "", "IGCDBG_TRAPS": "0"}
        subprocess.run([*command, *program], env=environment, check=True, timeout=900)
        return compare.read_launches(output.name)


def check(launches, names, run_plainly):
    tallies = {"rebuilt": compare.Tally(), "claimed": compare.Tally()}
    for name, (header, stops) in zip(names, launches, strict=True):
        compare.check_kernel(name, header, stops, run_plainly(name), tallies)
    return tallies


run_in_python = cache(plain.run)


def prove_python(folder, device, level, igc, names=None):
    names = names or [
        name for name in plain.kernels.LAUNCHES if name != "doubles" or device not in NARROW_DEVICES
    ]
    spirv = make_spirv(folder, level, names)
    launches = trace(device, HERE / "replay.py", spirv, IGC_OPTIONS[igc], *names)
    return check(launches, names, run_in_python)


HEADING = (
    "| Build | Debug information | Nested functions | Variables located | Values compared "
    "| Wrong | Right, of all defined |\n|---|---|---|---|---|---|---|"
)


def rows(build, tallies):
    for key, title in (("rebuilt", "igcdbg"), ("claimed", "IGC")):
        tally, n = tallies[key], tallies[key].counts
        yield (
            f"| {build} | {title} | {n['scopes']} of {n['functions']} "
            f"| {n['located']} of {n['variables']} ({tally.share('located', 'variables'):.0%}) "
            f"| {n['shown']} | {n['wrong']} | {tally.share('right', 'defined'):.0%} |"
        )


def explain(tally):
    seen = set()
    for kernel, item, offset, function, line, name, shown, true in tally.wrong:
        if (kernel, offset, name) not in seen:
            seen.add((kernel, offset, name))
            print(f"wrong: {kernel} {item} {offset} {function}:{line} {name} = {shown}, not {true}")
    for lack in dict.fromkeys(str(lack[:2] + lack[3:] if lack[0] == "frames" else lack) for lack in tally.missing):
        print("missing:", lack)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", nargs="+", default=["pvc"])
    parser.add_argument("--level", nargs="+", default=["2", "0"], help="Numba's, or C for OpenCL")
    parser.add_argument("--igc", nargs="+", default=list(IGC_OPTIONS), choices=list(IGC_OPTIONS))
    parser.add_argument("--kernel", nargs="+")
    parser.add_argument("--keep", help="a folder that keeps the SPIR-V between runs")
    parser.add_argument("--explain", action="store_true", help="list what is wrong or missing")
    options = parser.parse_args()
    wrong = 0
    print(HEADING)
    with tempfile.TemporaryDirectory() as scratch:
        for device in options.device:
            for level in options.level:
                for igc in options.igc:
                    tallies = prove_python(options.keep or scratch, device, level, igc, options.kernel)
                    print(*rows(f"{device}, level {level}, {igc}", tallies), sep="\n", flush=True)
                    wrong += tallies["rebuilt"].counts["wrong"]
                    if options.explain:
                        explain(tallies["rebuilt"])
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
