"""Checks every value that igcdbg would show against a plain run of the same source.

Prints one row for each build, with the same figures for IGC's own DWARF. Exits with 1 if igcdbg
shows a wrong value.
"""

import argparse
import fcntl
import hashlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import generator
import launches
import plain
import plain_c

import compare

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ.get("IGCDBG_TEST_BUILD", ROOT / "build")).resolve()
NUMBA_PYTHON = Path(os.environ.get("IGCDBG_TEST_VENV", ROOT / ".venv")) / "bin" / "python"
IGC_OPTIONS = {"noopt": "-g -cl-opt-disable", "opt": "-g"}
# These have no double.
NARROW_DEVICES = ("dg2", "tgllp")
HEADING = (
    "| Build | Debug information | Nested functions | Variables located | Values compared "
    "| Wrong | Right, of all defined |\n|---|---|---|---|---|---|---|"
)


def make_spirv(folder, source, level, names):
    """Runs the real numba-dpex, and keeps each kernel's SPIR-V for as long as the source stays."""
    key = hashlib.sha256(bytes(source) + source.read_bytes()).hexdigest()[:12]
    folder = Path(folder, f"spirv-{key}-{level}")
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock, tempfile.TemporaryDirectory() as dumps:
        fcntl.flock(lock, fcntl.LOCK_EX)
        names = [name for name in names if not (folder / f"{name}.spv").exists()]
        if names:
            settings = {"NUMBA_DPEX_OPT": level, **({"NUMBA_OPT": "0"} if level == "0" else {})}
            command = [BUILD / "igcdbg", "run", "--dump-dir", dumps, "--", NUMBA_PYTHON]
            environment = {**os.environ, **settings, "IGCDBG_TRAPS": "0"}
            command += [HERE / "on_device.py", source, *names]
            subprocess.run(command, env=environment, check=True)
        for name, module in zip(names, sorted(Path(dumps).glob("*/*.spv")), strict=True):
            shutil.move(module, folder / f"{name}.spv")
    return folder


def trace(device, dumps, *arguments):
    library = next(BUILD.glob("**/libigcdbg-opencl.so"))
    items = hex(sum(1 << item for item in launches.ITEMS))
    shutil.rmtree(dumps, ignore_errors=True)
    dumps.mkdir(parents=True)
    with tempfile.NamedTemporaryFile() as output:
        command = [BUILD / "tests/proof/trace", device, library, dumps, items, output.name]
        command += [sys.executable, HERE / "replay.py", *arguments]
        subprocess.run(command, env={**os.environ, "IGCDBG_BUILD_OPTIONS": ""}, check=True)
        return compare.read_launches(output.name)


@cache
def run_plainly(source, folder):
    """The visits of each kernel's work items."""
    if source.suffix == ".cl":
        return plain_c.run(source, folder)
    return {name: plain.run(*launch) for name, launch in launches.load(source).items()}


def prove(folder, source, device, level, igc, names=None):
    """The tallies of one build. `level` is Numba's, and is ignored for OpenCL C."""
    visits = run_plainly(source, folder)
    names = names or [name for name in visits if name != "doubles" or device not in NARROW_DEVICES]
    spirv = make_spirv(folder, source, level, names) if source.suffix == ".py" else ""
    dumps = Path(folder, f"{source.stem}-{device}-{level}-{igc}")
    traced = trace(device, dumps, source, IGC_OPTIONS[igc], spirv, *names)
    tallies = {"rebuilt": compare.Tally(), "claimed": compare.Tally()}
    for name, (header, stops) in zip(names, traced, strict=True):
        own = {item: own for item, own in visits[name].items() if item[0] in launches.ITEMS}
        compare.check_kernel(name, header, stops, own, tallies)
    return tallies


def rows(build, tallies):
    for key, title in (("rebuilt", "igcdbg"), ("claimed", "IGC")):
        tally, n = tallies[key], tallies[key].counts
        yield (
            f"| {build} | {title} | {n['scopes']} of {n['functions']} "
            f"| {n['located']} of {n['variables']} ({tally.share('located', 'variables'):.0%}) "
            f"| {n['shown']} | {n['wrong']} | {tally.share('right', 'defined'):.0%} |"
        )


def explain(tally):
    """One line for each variable that is wrong on some line, and for each thing that is missing."""
    wrong = {}
    for kernel, item, offset, function, line, name, shown, true in tally.wrong:
        text = f"{kernel} {item} {offset:#x} {function}:{line} {name} = {shown}, not {true}"
        wrong.setdefault((kernel, line, name), f"wrong: {text}")
    missing = dict.fromkeys(" ".join(map(str, ("missing:", *lack))) for lack in tally.missing)
    return [*wrong.values(), *missing]


def choose_source(options, folder, level):
    suffix = ".cl" if level == "C" else ".py"
    if options.random is None:
        return (options.source or HERE / f"kernels{suffix}").resolve()
    source = Path(folder, f"random_{options.random}{suffix}")
    source.write_text(generator.module(options.random, options.count, is_c=level == "C"))
    return source


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", nargs="+", default=["pvc"])
    parser.add_argument("--level", nargs="+", default=["2", "0", "C"], help="Numba's, or C")
    parser.add_argument("--igc", nargs="+", default=list(IGC_OPTIONS), choices=list(IGC_OPTIONS))
    parser.add_argument("--source", type=Path, help="a file like kernels.py or kernels.cl")
    parser.add_argument("--kernel", nargs="+")
    parser.add_argument("--random", type=int, metavar="SEED", help="check generated kernels")
    parser.add_argument("--count", type=int, default=20, help="of generated kernels")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the SPIR-V and the dumps")
    parser.add_argument("--explain", action="store_true", help="list what is wrong or missing")
    parser.add_argument("--every-instruction", action="store_true", help="not just every line")
    parser.add_argument("--json", action="store_true", help="print the counts as JSON")
    options = parser.parse_args()
    if options.every_instruction:
        os.environ["TRACE_EVERY_INSTRUCTION"] = "1"
    builds = []
    if not options.json:
        print(HEADING)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for device, level, igc in itertools.product(options.device, options.level, options.igc):
            source = choose_source(options, folder, level)
            tallies = prove(folder, source, device, level, igc, options.kernel)
            ours, build = tallies["rebuilt"], f"{device}, level {level}, {igc}"
            builds.append({"build": build, "igcdbg": ours.counts, "IGC": tallies["claimed"].counts})
            if not options.json:
                print(*rows(build, tallies), sep="\n", flush=True)
            for line in explain(ours) if options.explain or ours.wrong else ():
                print(line, file=sys.stderr)
    if options.json:
        print(json.dumps(builds))
    return int(any(build["igcdbg"]["wrong"] for build in builds))


if __name__ == "__main__":
    sys.exit(main())
