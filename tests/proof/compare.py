"""Compares the tracer's stops with the visits of an independent run.

A stop is right if one visit to its line, under the same calls, has all the values that the stop
shows. Each time that a work item comes to the same instruction it must match a later visit. A
variable that the line itself assigns must have its old value where a breakpoint on the line stops;
when the code comes back to the line, it may have the new one, or the one that it had at a call.
"""

import json
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

UNSET = object()


@dataclass
class Visit:
    """One frame's stay on one line, with its variables on arriving and on leaving."""

    function: str
    line: int
    before: dict
    after: dict
    caller: "Visit | None"
    time: int
    is_for: bool  # such a line both assigns and tests, so it has no one start
    at_calls: list = field(default_factory=list)


@dataclass
class Tally:
    """What one kind of debug information achieves."""

    counts: Counter = field(default_factory=lambda: Counter({"wrong": 0, "other stops": 0}))
    wrong: list = field(default_factory=list)
    missing: Counter = field(default_factory=Counter)

    def share(self, part, whole):
        return self.counts[part] / max(self.counts[whole], 1)


def agrees(shown, true):
    if shown is None or true is None:
        return True
    if isinstance(shown, dict) and isinstance(true, dict):
        return all(agrees(shown.get(key), part) for key, part in true.items())
    if isinstance(shown, dict) and isinstance(true, list):
        shown = list(shown.values())
    if isinstance(shown, list) and isinstance(true, dict):
        true = list(true.values())
    if isinstance(shown, list) and isinstance(true, list):
        return len(shown) == len(true) and all(map(agrees, shown, true))
    if isinstance(shown, float) and isinstance(true, (int, float)):
        return math.isclose(shown, true, rel_tol=2e-6, abs_tol=1e-6)
    return shown == (str(true) if isinstance(shown, str) else true)


def is_data(value):
    return isinstance(value, (int, float, list, dict))


def pairs(frames, visit):
    """Each frame with its visit; None unless they are the same calls."""
    found = []
    for frame in frames:
        if not visit or (visit.function, visit.line) != tuple(frame[:2]):
            return None
        found.append((frame[2], visit))
        visit = visit.caller
    return found


def faults(paired, names, is_start):
    return [
        (visit.function, visit.line, name, shown, visit.before.get(name, "unset"))
        for depth, (values, visit) in enumerate(paired)
        for name, shown in values.items()
        if name in names[visit.function]
        and not agrees(shown, visit.before.get(name, UNSET))
        and (
            (is_start and depth == 0 and not visit.is_for)
            or not any(
                agrees(shown, later.get(name, UNSET)) for later in (visit.after, *visit.at_calls)
            )
        )
    ]


def as_source_frames(frames, visit):
    """IGC has no frame for a closure, so its variables are judged in the function that has them."""
    while visit and frames and visit.function != frames[0][0]:
        visit = visit.caller
    found = []
    for frame in frames:
        if visit and visit.function == frame[0]:
            found.append((frame[2], visit))
            visit = visit.caller
    return found


def count_values(tally, paired, wrong, names, visible, where):
    tally.wrong += [(*where, *fault) for fault in wrong]
    tally.counts["wrong"] += len(wrong)
    shown = {(visit.time, name) for values, visit in paired for name in values}
    tally.counts["shown"] += sum(
        name in names[visit.function] for values, visit in paired for name in values
    )
    bad = {fault[2] for fault in wrong}
    for visit in visible:
        for name, value in visit.before.items():
            if name in names[visit.function] and is_data(value):
                tally.counts["defined"] += 1
                tally.counts["right"] += (visit.time, name) in shown and name not in bad
                if (visit.time, name) not in shown:
                    tally.missing["value", where[0], visit.function, name] += 1


def kindest(candidates, names, is_start):
    """The first of the visits with the fewest faults, and those."""
    best = None
    for paired in candidates:
        wrong = faults(paired, names, is_start)
        if best is None or len(wrong) < len(best[1]):
            best = paired, wrong
        if not wrong:
            break
    return best


def place_of(stop):
    return tuple(tuple(frame[:2]) for frame in stop["rebuilt"])


def check_item(where, stops, starts, visits, names, tallies):
    by_line = defaultdict(list)
    for visit in visits:
        by_line[visit.function, visit.line].append(visit)
    last = {}
    for stop in stops:
        frames, offset = stop["rebuilt"], stop["offset"]
        same_line = by_line[tuple(frames[0][:2])]
        later = [visit for visit in same_line if visit.time > last.get(offset, -1)]
        candidates = [paired for visit in later if (paired := pairs(frames, visit))]
        tallies["rebuilt"].counts["all stops"] += 1
        if not candidates:
            tallies["rebuilt"].counts["other stops"] += 1
            tallies["rebuilt"].missing["visit", where[0], hex(offset), *place_of(stop)] += 1
            continue
        is_start = starts[place_of(stop)] == offset
        best, wrong = kindest(candidates, names, is_start)
        if not wrong:
            last[offset] = best[0][1].time
        visible = [visit for _, visit in best]
        tallies["rebuilt"].counts["stops"] += 1
        count_values(tallies["rebuilt"], best, wrong, names, visible, (*where, offset))
        if "claimed" not in tallies:
            continue
        theirs = (as_source_frames(stop["claimed"], paired[0][1]) for paired in candidates)
        best, wrong = kindest(theirs, names, is_start)
        times = {visit.function: visit for _, visit in best}
        visible = [times.get(visit.function, visit) for visit in visible]
        count_values(tallies["claimed"], best, wrong, names, visible, (*where, offset))


def count_locations(tally, kernel, listed, names, is_located):
    """Counts each source variable and each nested function once for the kernel."""
    with_code = {function for function, name, has in listed if name is None and has}
    located = {(function, name) for function, name, has in listed if has}
    for function, variables in names.items():
        if function != kernel:
            tally.counts["functions"] += 1
            tally.counts["scopes"] += function in with_code
            if function not in with_code:
                tally.missing["scope", kernel, function] += 1
        for name in sorted(variables):
            has = (function, name) in located and is_located(function, name)
            tally.counts["variables"] += 1
            tally.counts["located"] += has
            if not has:
                tally.missing["location", kernel, function, name] += 1


def check_kernel(kernel, header, stops, visits, tallies):
    names = defaultdict(set)
    for visit in (visit for item in visits.values() for visit in item):
        names[visit.function] |= {name for name, value in visit.after.items() if is_data(value)}
    by_item, starts = defaultdict(list), {}
    for stop in sorted(stops, key=lambda stop: stop["offset"]):
        starts.setdefault(place_of(stop), stop["offset"])
    for stop in stops:
        by_item[tuple(stop["item"])].append(stop)
    for item, own in visits.items():
        check_item((kernel, item), by_item[item], starts, own, defaultdict(set, names), tallies)
    count_locations(tallies["rebuilt"], kernel, header["rebuilt"], names, lambda *_: True)
    if "claimed" not in tallies:
        return
    # A variable that IGC only ever shows as zero has no real location.
    real = {
        (frame[0], name)
        for stop in stops
        for frame in stop["claimed"]
        for name, value in frame[2].items()
        if value != 0
    }
    count_locations(tallies["claimed"], kernel, header["claimed"], names, lambda *key: key in real)


def read_launches(path):
    """The header and the stops of each launch in the tracer's output."""
    launch = None
    with open(path) as lines:
        for record in map(json.loads, lines):
            if "kernel" not in record:
                launch[1].append(record)
                continue
            if launch:
                yield launch
            launch = (record, [])
    if launch:
        yield launch
