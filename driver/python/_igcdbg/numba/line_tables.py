"""Gives the user's kernels and device functions a line table, even without debug=True.

That option would also add bounds checks and turn inlining and IGC's optimiser off. Here only the
locations are added, so Numba makes the same code as without them.
"""

from __future__ import annotations

from typing import Any

from numba.core import lowering
from numba_dpex.core.debuginfo import DIBuilder
from numba_dpex.kernel_api_impl.spirv.codegen import SPIRVCodeLibrary

from ..wrapping import wrap
from . import is_known_version, is_users


class LineBuilder(DIBuilder):
    def mark_variable(self, *arguments: Any, **keywords: Any) -> None:
        pass

    def _di_subroutine_type(self, *arguments: Any) -> Any:
        types = self.module.add_metadata([None])
        return self.module.add_debug_info("DISubroutineType", {"types": types})


def _start_function(original: Any, self: Any) -> None:
    """What is inlined from Numba's own functions has no location, so LLVM gives it the call's."""
    is_bare = isinstance(self.library, SPIRVCodeLibrary) and not self.context.enable_debuginfo
    if is_bare and is_users(self.func_ir.func_id.code):
        path = self.func_ir.loc.filename
        self.debuginfo = LineBuilder(self.module, path, self.context, directives_only=False)
    original(self)


def install() -> None:
    if is_known_version():
        wrap(lowering.Lower, "pre_lower", _start_function)
