#!/usr/bin/python3
"""Checks every value that igcdbg would show against a plain run of the same source.

Prints one row for each build, with the same figures for IGC's own DWARF. Exits with 1 if igcdbg
shows a wrong value.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import builds
import compare
import generator
import launches
import plain
import plain_c
from builds import BUILD, HERE, IGC_OPTIONS, Build

HEADING = (
    "| Build | Debug information | Nested functions | Variables located | Values compared "
    "| Wrong | Right, of all defined | Unmatched stops |\n|---|---|---|---|---|---|---|---|"
)


def trace(capture, items, words):
    library = next(BUILD.glob("**/libigcdbg-opencl.so"))
    mask = hex(sum(1 << item for item in items))
    with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile() as output:
        command = [BUILD / "tests/proof/trace", capture, folder, library, mask, output.name]
        subprocess.run([*command, *words], stdout=subprocess.DEVNULL, check=True)
        yield from compare.read_launches(output.name)


@cache
def run_plainly(source, folder):
    """The visits of each kernel's work items."""
    if source.suffix == ".cl":
        return plain_c.run(source, folder)
    return {name: plain.run(*launch) for name, launch in launches.load(source).items()}


def prove(folder, source, build, options):
    """The tallies of one build."""
    capture, names = builds.make_capture(folder, source, build)
    visits = run_plainly(source, folder)
    items = range(launches.WIDE) if options.random and build.level != "C" else launches.ITEMS
    words = ["claims"] * options.claims + ["every-instruction"] * options.every_instruction
    tallies = {
        "rebuilt": compare.Tally(),
        **({"claimed": compare.Tally()} if options.claims else {}),
    }
    for name, (header, stops) in zip(names, trace(capture, items, words), strict=True):
        if name.endswith("!"):
            print(f"left out, since its results are wrong: {name[:-1]}, {build}", file=sys.stderr)
            tallies["rebuilt"].counts["miscompiled"] += 1
            continue
        if any("fault" in stop for stop in stops[-1:]):
            raise RuntimeError(f"{name}: {stops[-1]['fault']}")
        own = {item: own for item, own in visits[name].items() if item[0] in items}
        if name in (options.kernel or [name]):
            compare.check_kernel(name, header, stops, own, tallies)
    return tallies


def rows(build, tallies):
    for key, tally in tallies.items():
        n, title = tally.counts, "igcdbg" if key == "rebuilt" else "IGC"
        unmatched = f"{tally.share('other stops', 'all stops'):.1%}" if key == "rebuilt" else ""
        yield (
            f"| {build} | {title} | {n['scopes']} of {n['functions']} "
            f"| {n['located']} of {n['variables']} ({tally.share('located', 'variables'):.0%}) "
            f"| {n['shown']:,} | {n['wrong']:,} | {tally.share('right', 'defined'):.0%} "
            f"| {unmatched} |"
        )


def explain(tally, is_thorough):
    """One line for each variable that is wrong on some line, and for each thing that is missing."""
    wrong = {}
    for kernel, item, offset, function, line, name, shown, true in tally.wrong:
        text = f"{kernel} {item} {offset:#x} {function}:{line} {name} = {shown}, not {true}"
        wrong.setdefault((kernel, line, name), f"wrong: {text}")
    missing = [
        " ".join(map(str, ("missing:", *lack, f"({count})")))
        for lack, count in tally.missing.items()
    ]
    return [*wrong.values(), *missing * is_thorough]


def choose_source(options, folder, level):
    suffix = ".cl" if level == "C" else ".py"
    if not options.random:
        return (options.source or HERE / f"kernels{suffix}").resolve()
    text = generator.module(options.random, options.count, is_c=level == "C")
    source = Path(folder, f"random_{options.random[0]}_{builds.key_of(text.encode())}{suffix}")
    with builds.locked(source):
        if not source.exists():
            source.write_text(text)
    return source


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", nargs="+", default=["pvc"], help="may end in -igc2")
    parser.add_argument("--level", nargs="+", default=["2", "0", "C"], help="Numba's, or C")
    parser.add_argument("--igc", nargs="+", default=list(IGC_OPTIONS), choices=list(IGC_OPTIONS))
    parser.add_argument("--source", type=Path, help="a file like kernels.py or kernels.cl")
    parser.add_argument("--kernel", nargs="+")
    parser.add_argument("--random", type=int, nargs="+", metavar="SEED", help="generate kernels")
    parser.add_argument("--count", type=int, default=20, help="of kernels for each seed")
    parser.add_argument("--keep", type=Path, help="a folder that keeps all that is compiled")
    parser.add_argument("--explain", action="store_true", help="list what is wrong or missing")
    parser.add_argument("--every-instruction", action="store_true", help="not just every line")
    parser.add_argument("--no-claims", dest="claims", action="store_false", help="leave IGC out")
    parser.add_argument("--json", action="store_true", help="print the counts as JSON")
    return parser.parse_args()


def main():
    options, results = read_options(), []
    if not options.json:
        print(HEADING)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for choice in itertools.product(options.device, options.level, options.igc):
            build = Build(*choice)
            tallies = prove(folder, choose_source(options, folder, build.level), build, options)
            ours, theirs = tallies["rebuilt"], tallies.get("claimed", compare.Tally())
            results.append({"build": str(build), "igcdbg": ours.counts, "IGC": theirs.counts})
            if not options.json:
                print(*rows(build, tallies), sep="\n", flush=True)
            for line in explain(ours, options.explain):
                print(line, file=sys.stderr)
    if options.json:
        print(json.dumps(results))
    return int(any(result["igcdbg"]["wrong"] for result in results))


if __name__ == "__main__":
    sys.exit(main())
