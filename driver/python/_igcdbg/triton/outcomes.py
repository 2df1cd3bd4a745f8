"""What a launch leaves in its tensors, to be undone and to be compared with another launch's."""

from __future__ import annotations

import contextlib
import ctypes
from typing import Any, Iterator

from . import tensors

# Configurations add in different orders, and round to half or tf32 at different points. So floats
# agree within this part of their own size plus that of the tensor's typical element.
TOLERANCE = 0.02
FP8_TOLERANCE = 0.25


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, tuple):
        for index, item in enumerate(value):
            yield from _leaves(f"{name}[{index}]", item)
    elif tensors.is_instance(value, "triton", "TensorWrapper") or hasattr(value, "block_shape"):
        yield from _leaves(name, value.base)
    elif tensors.is_known(value):
        yield name, value


def _tensors(arguments: dict[str, Any]) -> dict[str, Any]:
    return dict(leaf for name, value in arguments.items() for leaf in _leaves(name, value))


@contextlib.contextmanager
def undone(arguments: dict[str, Any]) -> Iterator[None]:
    spans = [tensors.describe(*named).span for named in _tensors(arguments).items()]
    saved = [(low, ctypes.string_at(low, high - low)) for low, high in spans if low < high]
    try:
        yield
    finally:
        for low, before in saved:
            if ctypes.string_at(low, len(before)) != before:
                ctypes.memmove(low, before, len(before))


def copy_values(arguments: dict[str, Any]) -> dict[str, Any]:
    """For each tensor, its elements as a NumPy array and their tolerance."""
    copies = {}
    for name, value in _tensors(arguments).items():
        is_float, size = "float" in str(value.dtype), value.element_size()
        if tensors.is_instance(value, "torch", "Tensor"):
            value = (value.float() if is_float and size < 4 else value).detach().numpy()
        tolerance = FP8_TOLERANCE if size == 1 else TOLERANCE
        copies[name] = value.astype(float) if is_float else value.copy(), is_float * tolerance
    return copies


def compare(name: str, result: Any, expected: Any) -> str | None:
    """Describes how two results of `copy_values` differ, if they do."""
    import numpy

    (got, tolerance), (wanted, _) = result, expected
    differs = got != wanted
    if tolerance:
        sizes = abs(wanted[numpy.isfinite(wanted) & (wanted != 0)])
        typical = numpy.median(sizes) if sizes.size else 0
        differs = ~numpy.isclose(got, wanted, tolerance, tolerance * typical, equal_nan=True)
    if not differs.any():
        return None
    index = tuple(int(number) for number in numpy.argwhere(differs)[0])
    return (
        f"{name}{list(index)} is {got[index]}, not {wanted[index]}; "
        f"{int(differs.sum()):,} of {differs.size:,} elements differ"
    )
