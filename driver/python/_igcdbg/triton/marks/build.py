"""What is known of one marked build: its frames, the homes of their variables, and its marks."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .values import Layout

VERSION = 1
HOMES_SIZE = 256 << 20
HOME_ALIGNMENT = 64
# The first bytes of the homes take the stores that show where a mark is in the machine code.
FIRST_HOME = 1 << 16
# A mark's number is its line in the debug information, counted from here.
FIRST_LINE = 1 << 24
RESULT = "__return__"

# As enum model_guard.
UNASSIGNED, ASSIGNED, HIDDEN = b"\0", b"\1", b"\2"


class TooLarge(Exception):
    pass


@dataclass(eq=False)
class Home:
    """Where a variable is kept while it has this type. The guard says whether it is there now."""

    type: dict[str, Any] | None
    guard: int
    address: int


@dataclass(eq=False)
class Variable:
    name: str
    line: int
    is_parameter: bool
    homes: list[Home] = field(default_factory=list)
    # The variables from whose homes its block pointers are derived; None stands for an unknown one.
    origins: set[Variable | None] = field(default_factory=set)


def are_known(origins: set[Variable | None]) -> bool:
    """In a loop, that also depends on assignments that come later in the text."""
    reached = list(origins)
    for variable in reached:
        if variable is None:
            return False
        reached += variable.origins.difference(reached)
    return True


@dataclass(eq=False)
class Frame:
    """The kernel, or one call of a function."""

    name: str
    file: str
    line: int
    call: Place | None
    # Those on which its statements begin, ascending.
    lines: list[int]
    variables: dict[str, Variable] = field(default_factory=dict)
    # By name: the home that the last assignment in the text has used.
    current: dict[str, Home] = field(default_factory=dict)
    # By name: the dtype and bytes of a number of the module.
    constants: dict[str, tuple[str, bytes]] = field(default_factory=dict)


@dataclass(eq=False)
class Place:
    """A program instance is here from this mark to the next. It stops only at an event."""

    frame: Frame
    line: int
    is_event: bool
    current: dict[str, Home]
    # On how many more lines the statement goes on.
    later_lines: int


@dataclass(eq=False)
class Opening:
    """Stands before the stores of an assignment, and hides the variables that these will change."""

    variables: list[Variable]
    # If it is a function's entry, nothing of that has been assigned.
    entered: Frame | None

    def stores(self) -> dict[int, bytes]:
        others = self.entered.variables.values() if self.entered else ()
        return {
            **{home.guard: UNASSIGNED for variable in others for home in variable.homes},
            **{home.guard: HIDDEN for variable in self.variables for home in variable.homes},
        }


@dataclass(eq=False)
class Closing:
    """Stands after those stores. It adds the values that are constants, and shows the variables."""

    assigned: list[tuple[Home, Layout]]

    def stores(self) -> dict[int, bytes]:
        stores = {}
        for home, layout in self.assigned:
            stores.update({home.address + offset: data for offset, data in layout.constants})
            stores[home.guard] = ASSIGNED if are_known(layout.origins) else HIDDEN
        return stores


class Build:
    def __init__(self, base: int) -> None:
        self.base = base
        self.used = FIRST_HOME
        # Of all assignments together. The code grows in step with them.
        self.stored_bytes = 0
        self.marks: list[Place | Opening | Closing] = []
        # The numbers of those that LLVM has left in the code.
        self.kept: set[int] = set()

    def add_mark(self, mark: Place | Opening | Closing) -> int:
        self.marks.append(mark)
        return len(self.marks) - 1

    def find_home(self, variable: Variable, layout: Layout) -> Home:
        for home in variable.homes:
            if home.type == layout.type:
                return home
        guard = self.base + self.used
        self.used += HOME_ALIGNMENT + layout.size + -layout.size % HOME_ALIGNMENT
        if self.used > HOMES_SIZE:
            raise TooLarge(f"its variables take more than {HOMES_SIZE >> 20} MiB")
        variable.homes.append(Home(layout.type, guard, guard + HOME_ALIGNMENT))
        return variable.homes[-1]

    def describe(self) -> dict[str, Any]:
        """For dwarf/marked/description.c."""
        frames: dict[Frame, int] = {}
        places: dict[Place, int] = {}

        def number(place: Place) -> int:
            if place.frame not in frames:
                if place.frame.call:
                    number(place.frame.call)
                frames[place.frame] = len(frames)
            return places.setdefault(place, len(places))

        lines = {}
        for index in sorted(self.kept):
            if isinstance(mark := self.marks[index], Place):
                number(mark)
                lines[mark] = FIRST_LINE + index
        return {
            "version": VERSION,
            "begin": self.base,
            "size": HOMES_SIZE,
            "frames": [_describe_frame(frame, places) for frame in frames],
            "places": [
                {
                    "mark": lines.get(place, 0),
                    "frame": frames[place.frame],
                    "line": place.line,
                    "event": place.is_event,
                    "later": place.later_lines,
                    "homes": [
                        variable.homes.index(place.current.get(name, variable.homes[0]))
                        for name, variable in place.frame.variables.items()
                        if len(variable.homes) > 1
                    ],
                }
                for place in places
            ],
        }


def _describe_frame(frame: Frame, places: dict[Place, int]) -> dict[str, Any]:
    return {
        "name": frame.name,
        "file": frame.file,
        "line": frame.line,
        "lines": frame.lines,
        "call": places[frame.call] if frame.call else -1,
        "variables": [
            {
                "name": variable.name,
                "line": variable.line,
                "parameter": variable.is_parameter,
                "homes": [vars(home) for home in variable.homes],
            }
            for variable in frame.variables.values()
        ],
        "constants": [
            {"name": name, "dtype": dtype, "bits": int.from_bytes(data, "little", signed=True)}
            for name, (dtype, data) in frame.constants.items()
            if name not in frame.variables
        ],
    }
