"""Corrects what goes wrong in any function with debug information, optimised or not. What a kernel
computes stays the same."""

from __future__ import annotations

from typing import Any

from ..wrapping import wrap
from . import is_known_version

# The models of the types that are being described, outermost first.
_described: list[Any] = []


def _describe_type(original: Any, self: Any, layout: Any, size: int, datamodel: Any = None) -> Any:
    """Numba describes the elements of a tuple of equal types by LLVM's types, so a tuple of uint8
    looks like one of int8. An array's shape stays as it is in any other dump."""
    from numba.core import types

    kinds = [getattr(model, "fe_type", None) for model in _described]
    is_element = datamodel is None and kinds and isinstance(kinds[-1], types.BaseTuple)
    if is_element and not any(isinstance(kind, types.Array) for kind in kinds):
        datamodel = getattr(_described[-1], "_elem_model", None)
    _described.append(datamodel)
    try:
        return original(self, layout, size, datamodel)
    finally:
        _described.pop()


def _lower_value(original: Any, self: Any, kind: Any, inst: Any) -> Any:
    """numba-dpex makes the class `MemoryScope` a constant that LLVM cannot parse. Nothing reads it,
    but a function with debug information stores every value."""
    from numba_dpex.core.types import IntEnumLiteral

    value = original(self, kind, inst)
    return value.type(None) if isinstance(kind, IntEnumLiteral) else value


def install() -> None:
    if is_known_version():
        from numba.core import debuginfo, lowering

        wrap(debuginfo.DIBuilder, "_var_type", _describe_type)
        wrap(lowering.Lower, "lower_assign", _lower_value)
