"""Adapts numba-dpex, so that a kernel keeps all that Python's own debugger would show.

`reading` adds statements to Numba's IR for each call, line and assignment. `homes` gives each
variable a stack slot, `lowering` makes the code and `describing` the debug information.
"""

import sys

# The adapter replaces private methods, so it runs only with versions that it was written for.
KNOWN_VERSIONS = {"numba": ["0", "59"], "numba_dpex": ["0", "23"]}


def install() -> None:
    for library, version in KNOWN_VERSIONS.items():
        if sys.modules[library].__version__.split(".")[:2] != version:
            return
    from . import patches

    patches.apply()
