"""What igcdbg does inside the user's Python program. docs/python.md has the rules.

This module, `handover`, `hooks` and `opened` run in every Python that the program starts, so they
import only what the interpreter has already loaded: not even `typing` or `__future__`.
"""

import os

from . import hooks, opened
from .handover import KernelError as KernelError

# After the program has imported the first module, `install()` of the second is called.
ADAPTERS: "list[tuple[str, str]]" = [
    ("numba_dpex", "numba.corrections"),
    ("numba_dpex", "numba.reporting"),
    ("torch", "triton.pytorch"),
    ("triton", "triton"),
    ("_pytest.config", "pytest_plugin"),
    ("IPython.core.interactiveshell", "notebook"),
]

# The same, for the unoptimised build of `igcdbg gdb` and `igcdbg test` alone.
DEBUG_BUILD_ADAPTERS: "list[tuple[str, str]]" = [
    ("numba_dpex", "numba"),
    ("triton", "triton.marks"),
]


def start() -> None:
    if "IGCDBG_SESSION" not in os.environ or os.environ.get("IGCDBG_PYTHON") == "0":
        return
    opened.install()
    is_debug_build = "IGCDBG_SESSION_DEBUG_BUILD" in os.environ
    for library, adapter in ADAPTERS + (DEBUG_BUILD_ADAPTERS if is_debug_build else []):
        hooks.adapt_after_import(library, f"{__name__}.{adapter}")
    # Only `igcdbg dap` has this socket.
    path = os.path.join(os.environ["IGCDBG_SESSION"], "editor")
    if os.path.exists(path):
        from . import editor

        editor.install(path)
