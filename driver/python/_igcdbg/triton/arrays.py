"""Lets NumPy's arrays and numbers be arguments. Triton itself knows only the methods of PyTorch."""

from __future__ import annotations

import functools
import sys
from typing import Any

import triton

from ..wrapping import wrap
from . import versions


@functools.lru_cache(maxsize=None)
def _array_class() -> Any:
    numpy: Any = sys.modules["numpy"]

    class Array(numpy.ndarray):
        """A view, so that a grid's function or a heuristic still sees an array."""

        device = "cpu"

        def __array_wrap__(self, result: Any, *_: Any) -> Any:
            return result[()]

        def data_ptr(self) -> int:
            return int(self.__array_interface__["data"][0])

        def element_size(self) -> int:
            return int(self.itemsize)

        def stride(self, axis: int | None = None) -> Any:
            strides = tuple(stride // self.itemsize for stride in self.strides)
            return strides if axis is None else strides[axis]

        # The autotuner's `reset_to_zero` and `restore_value` call these.
        def zero_(self) -> None:
            self[...] = 0

        def clone(self) -> Any:
            return self.copy()

        def copy_(self, other: Any) -> None:
            self[...] = other

    return Array


def _adapt(value: Any, numpy: Any) -> Any:
    if isinstance(value, numpy.ndarray):
        if hasattr(value, "data_ptr"):
            return value
        if not value.dtype.isnative or value.dtype.kind in "cmMOSU" or value.dtype.names:
            raise TypeError(f"Triton has no type for an array of dtype {value.dtype}")
        return value.view(_array_class())
    if isinstance(value, numpy.generic):
        return value.item()
    if isinstance(value, tuple):
        items = [_adapt(item, numpy) for item in value]
        if any(new is not old for new, old in zip(items, value)):
            return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    return value


def _with_arrays(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    numpy = sys.modules.get("numpy")
    if numpy:
        arguments = tuple(_adapt(value, numpy) for value in arguments)
        keywords = {name: _adapt(value, numpy) for name, value in keywords.items()}
    return function(*arguments, **keywords)


def install() -> None:
    for launched in triton.JITFunction, triton.runtime.Autotuner, triton.runtime.Heuristics:
        wrap(launched, "run", _with_arrays)
    for owner, name in [(triton, "reinterpret"), *versions.descriptor_makers()]:
        wrap(owner, name, _with_arrays)
