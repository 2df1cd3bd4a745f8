"""Ends a benchmark at its first tensor that is too large, before anything is computed from it."""

from __future__ import annotations

import math
import threading
from typing import Sequence

# Its `size` is the most elements that a tensor may have, while this thread is in a benchmark.
current = threading.local()


class TooLarge(BaseException):
    """Not an Exception, which the benchmark may catch."""


def check_size(shape: Sequence[int]) -> None:
    limit = getattr(current, "size", None)
    if limit and math.prod(shape) > limit:
        raise TooLarge
