"""Puts an adapter's code around a library's function."""

import functools
from typing import Any


def wrap(owner: Any, name: str, wrapper: Any) -> None:
    """Replaces a function by the wrapper, which gets the original as its first argument."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def call(*arguments: Any, **keywords: Any) -> Any:
        return wrapper(original, *arguments, **keywords)

    setattr(owner, name, call)
