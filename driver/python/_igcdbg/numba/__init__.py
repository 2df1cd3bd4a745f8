"""Adapts numba-dpex, so that a kernel keeps all that Python's own debugger would show.

`reading` adds statements to Numba's IR for each call, line and assignment. `homes` gives each
variable a stack slot, `lowering` makes the code and `describing` the debug information.
"""

import sys

# The adapter replaces private methods, so it runs only with versions that it was written for.
KNOWN_VERSIONS = {"numba": ["0", "59"], "numba_dpex": ["0", "23"]}


def is_known_version() -> bool:
    return all(
        sys.modules[library].__version__.split(".")[:2] == version
        for library, version in KNOWN_VERSIONS.items()
    )


def install() -> None:
    if is_known_version():
        from . import patches

        patches.apply()
