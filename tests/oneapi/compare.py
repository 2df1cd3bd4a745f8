"""Compares what gdb-oneapi and stock GDB show of one work item, on each line that it reaches.

From tests/: python3 -m oneapi.compare --source FILE [OPTIONS OF igcdbg gdb] -- PROGRAM ...
"""

import argparse
import re
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tools import BUILD, GDB_ONEAPI, igcdbg

ONEAPI_ID = "$_workitem_global_id[0] == {} && $_workitem_global_id[1] == 0"
# For each way to a kernel's symbols: the options, the first commands, and the work item's test.
WAYS = {
    "stock": ([], "", "global_id.x == {} && global_id.y == 0"),
    "emulated": (["--gdb", GDB_ONEAPI], "", ONEAPI_ID),
    "swapped": (
        ["--gdb", GDB_ONEAPI, "--unrepaired"],
        f"source {BUILD / 'igcdbg-oneapi.gdb'}\nigcdbg-repair-on-load\n",
        ONEAPI_ID,
    ),
}
SETTINGS = "set print frame-arguments none\nset print symbol off\nset width 0\n"
SHOW = (
    "define show-frame\ninfo args\ninfo locals\nend\n"
    "define show-stop\necho @stop\\n\nframe apply all -c show-frame\necho @end\\n\nend\n"
)
MISSING = "<optimized out>"


def trace(way, options, program, source, item):
    """A dictionary for each stop, from a frame and a variable's name to the value as printed."""
    way_options, setup, condition = WAYS[way]
    breaks = "".join(
        f"break {source.name}:{line} if {condition.format(item)}\n"
        "commands\nsilent\nshow-stop\ncontinue\nend\n"
        for line, text in enumerate(source.read_text().splitlines(), 1)
        if text.startswith((" ", "\t"))
    )
    with tempfile.NamedTemporaryFile("w") as script:
        script.write(SETTINGS + SHOW + setup + breaks + "run\n")
        script.flush()
        arguments = [*way_options, *options, "-nx", "-batch", "-x", script.name, "--args", *program]
        result = igcdbg("gdb", *arguments, timeout=1800)
    assert "exited normally" in result.stdout, result.stdout[-2000:] + result.stderr[-2000:]
    return [read_stop(text) for text in re.findall(r"@stop\n(.*?)@end", result.stdout, re.S)]


def read_stop(text):
    values, frame = {}, None
    for line in text.splitlines():
        if found := re.match(r"(#\d+) +(?:0x\w+ in )?(\S+) \(.*\)( at \S+)?", line):
            frame = f"{found[1]} {found[2]}{found[3] or ''}"
            values[frame, None] = ""
        elif not line.startswith("No "):
            name, _, value = line.partition(" = ")
            # An outer variable of the same name comes later.
            while (frame, name) in values:
                name += "'"
            values[frame, name] = value
    return values


def is_part_of(value, whole):
    pattern = ".*".join(re.escape(part) for part in value.split(MISSING))
    return re.fullmatch(pattern, whole)


@dataclass
class Tally:
    stops: int = 0
    equal: int = 0
    # Stock GDB has a value, and gdb-oneapi says that some or all of it is optimized out.
    missing: list = field(default_factory=list)
    different: list = field(default_factory=list)


def compare(expected, actual):
    tally = Tally(len(expected))
    if len(expected) != len(actual):
        tally.different.append(f"{len(actual)} stops for {len(expected)}")
    for want, got in zip(expected, actual, strict=False):
        if list(want) != list(got):
            tally.different.append(f"other frames or names: {set(want) ^ set(got)}")
            continue
        for key, value in want.items():
            text = f"{next(iter(want))[0]}: {key}: {got[key]} for {value}"
            if got[key] != value:
                (tally.missing if is_part_of(got[key], value) else tally.different).append(text)
            elif value not in ("", MISSING):
                tally.equal += 1
    return tally


def compare_ways(options, program, source, item):
    expected = trace("stock", options, program, source, item)
    return {
        way: compare(expected, trace(way, options, program, source, item))
        for way in ("emulated", "swapped")
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--item", type=int, default=3)
    end = sys.argv.index("--")
    given, options = parser.parse_known_args(sys.argv[1:end])
    tallies = compare_ways(options, sys.argv[end + 1 :], given.source, given.item)
    for way, tally in tallies.items():
        print(f"{way}: {tally.stops} stops, {tally.equal} equal, ", end="")
        print(f"{len(tally.missing)} missing, {len(tally.different)} different")
        for line in tally.different + tally.missing:
            print("   ", line)
    return any(tally.different for tally in tallies.values())


if __name__ == "__main__":
    sys.exit(main())
