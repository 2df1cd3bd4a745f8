"""Adds what a report needs to a kernel that has no debug=True. The modules that do it import
Numba's private parts, so they are loaded only for a version that is known."""

import os

from . import is_known_version


def install() -> None:
    has_traps = os.environ.get("IGCDBG_TRAPS") != "0"
    if not is_known_version() or not (has_traps or "IGCDBG_SESSION_LINES" in os.environ):
        return
    from . import bounds, line_tables

    if has_traps:
        bounds.apply()
    line_tables.apply()
