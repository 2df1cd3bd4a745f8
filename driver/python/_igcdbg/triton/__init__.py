"""Runs Triton's kernels on the emulated GPU. docs/triton.md has what a user sees.

Triton's own driver for Intel GPUs needs SYCL, Level Zero and an XPU build of PyTorch. `driver`
takes its place, and leaves its compiler as it is. `launcher` runs a kernel on `device`, with a
`mirror` of each of its `tensors`. All that differs between Triton's versions is in `versions`.

This module is loaded into any program that imports Triton or PyTorch, so it imports neither.
"""

from __future__ import annotations

import functools
import os
import sys
from typing import Any

from ..wrapping import wrap

_said: set[str] = set()


def say(message: str) -> None:
    if sys.stderr:
        print(f"igcdbg: {message}", file=sys.stderr, flush=True)


def say_once(message: str) -> None:
    if message not in _said:
        _said.add(message)
        say(message)


def is_interpreted() -> bool:
    return os.environ.get("TRITON_INTERPRET", "").lower() in ("1", "true", "on", "yes", "y")


@functools.lru_cache(maxsize=None)
def has_intel_backend() -> bool:
    """PyPI's `triton` and `triton-xpu` install the same module."""
    from importlib.util import find_spec

    spec = find_spec("triton")
    folders = (spec and spec.submodule_search_locations) or ()
    return any(os.path.isdir(f"{folder}/backends/intel") for folder in folders)


def _advise(run: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """For a Triton that cannot compile for Intel's GPUs, and finds no other."""
    try:
        return run(*arguments, **keywords)
    except RuntimeError as error:
        if str(error).startswith("0 active drivers"):
            from .versions import RUN

            say_once(f"this Triton has no backend for Intel's GPUs; use triton-xpu=={RUN[-1]}")
        raise


def install() -> None:
    if is_interpreted():
        say("TRITON_INTERPRET is set, so Triton's kernels do not run on the emulated GPU")
    elif has_intel_backend():
        try:
            from . import driver

            driver.install()
        except Exception as error:
            say(f"cannot adapt Triton {sys.modules['triton'].__version__}: {error!r}")
            raise
    else:
        wrap(sys.modules["triton"].JITFunction, "run", _advise)
