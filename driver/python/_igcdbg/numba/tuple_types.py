"""Makes Numba's debug information say what a tuple of equal types holds, in every build.

Numba describes the elements by LLVM's types, so a tuple of uint8 looks like one of int8. The code
that is compiled stays the same.
"""

from __future__ import annotations

from typing import Any

from . import is_known_version


def install() -> None:
    if not is_known_version():
        return
    from numba.core import debuginfo, types

    original = debuginfo.DIBuilder._var_type
    # The models of the types that are being described, outermost first.
    around: list[Any] = []

    def describe(self: Any, layout: Any, size: int, datamodel: Any = None) -> Any:
        kinds = [getattr(model, "fe_type", None) for model in around]
        is_element = datamodel is None and kinds and isinstance(kinds[-1], types.BaseTuple)
        # An array's shape keeps the description by which it is known in any dump.
        if is_element and not any(isinstance(kind, types.Array) for kind in kinds):
            datamodel = getattr(around[-1], "_elem_model", None)
        around.append(datamodel)
        try:
            return original(self, layout, size, datamodel)
        finally:
            around.pop()

    debuginfo.DIBuilder._var_type = describe
