"""Gives the user's kernels and device functions a line table, even without debug=True.

That option would also add bounds checks and turn inlining and IGC's optimiser off. Here only the
locations are added, so Numba makes the same code as without them.
"""

from __future__ import annotations

from typing import Any

from numba.core import lowering
from numba_dpex.core.debuginfo import DIBuilder

from ..wrapping import wrap
from . import users_file


class LineBuilder(DIBuilder):
    def __init__(self, lower: Any, path: str) -> None:
        super().__init__(lower.module, path, lower.context, directives_only=False)
        self._lower, self._path = lower, path

    def mark_location(self, builder: Any, line: int) -> None:
        """The code around the body of a `prange` loop has no line in that file."""
        super().mark_location(builder, line if self._lower.loc.filename == self._path else 0)

    def mark_variable(self, *arguments: Any, **keywords: Any) -> None:
        pass

    def _di_subroutine_type(self, *arguments: Any) -> Any:
        types = self.module.add_metadata([None])
        return self.module.add_debug_info("DISubroutineType", {"types": types})


def _start_function(original: Any, self: Any) -> None:
    """What is inlined from Numba's own functions has no location, so LLVM gives it the call's."""
    if not self.context.enable_debuginfo and (path := users_file(self)):
        self.debuginfo = LineBuilder(self, path)
    original(self)


def apply() -> None:
    wrap(lowering.Lower, "pre_lower", _start_function)
