"""Keeps a load that lacks its mask where it was written.

If its value goes only to a masked store, LLVM may move it under that store's mask. It does so for
some block sizes and not for others, so the bug would hide until the next configuration. A load that
goes to `tl.where` may get the line of what comes after that. In kernels that have either, such
loads are made volatile, like those of driver/compiler/traps, unless IGCDBG_TRAPS is 0.
"""

from __future__ import annotations

import os
import re
from typing import Any

from . import ir_text, versions

# While LLVM's passes run, each loaded element is passed to a function whose name begins so.
KEEP = "__igcdbg_keep"

_VALUE = r"%[\w#.$-]+"
_UNMASKED_LOAD = re.compile(
    rf"({_VALUE}) = tt\.load {_VALUE} .*: tensor<([\dx]+)!tt\.ptr<(\w+)>, "
    r"(#blocked\d*|#ttg\.slice<[^<>]*#blocked\d*}>)> (loc\(#loc\d*\))$",
    re.MULTILINE,
)
_MASKED_USE = re.compile(
    rf"\b(?:tt\.store|tt\.atomic_rmw|arith\.select) .*{_VALUE}, {_VALUE}, {_VALUE}.*tensor<"
)
_GLOBAL_LOAD = re.compile(r"= load (?!atomic|volatile)(.*, ptr addrspace\(1\) .*!dbg (!\d+))")


def _add_call(load: re.Match[str]) -> str:
    value, shape, element, layout, location = load.groups()
    callee = f'{{libname = "", libpath = "", pure = false, symbol = "{KEEP}_{element}"}}'
    types = f"(tensor<{shape}{element}, {layout}>) -> tensor<{shape}i32, {layout}>"
    call = f"%igcdbg_{load.start()} = tt.extern_elementwise {value} {callee} : {types} {location}"
    return f"{load[0]}\n{call}"


def _make_volatile(llir: str) -> str:
    """A call has the location of its load."""
    locations = set()

    def note(_: str, location: str) -> list[str]:
        locations.add(location)
        return []

    llir = ir_text.replace_calls(llir, KEEP, note)
    return _GLOBAL_LOAD.sub(
        lambda load: f"= load volatile {load[1]}" if load[2] in locations else load[0], llir
    )


def _make_llir(make_llir: Any, module: Any, metadata: dict[str, Any]) -> Any:
    ttgir, count = _UNMASKED_LOAD.subn(_add_call, str(module))
    if not count or not _MASKED_USE.search(ttgir):
        return make_llir(module, metadata)
    loss = "a load that lacks its mask may go unreported"
    return _make_volatile(ir_text.lower_edited(make_llir, module, metadata, ttgir, loss))


def install() -> None:
    """The marked build stores every value where it is assigned."""
    if os.environ.get("IGCDBG_TRAPS") == "0" or "IGCDBG_SESSION_DEBUG_BUILD" in os.environ:
        return
    versions.wrap_stage("llir", _make_llir)
    versions.extend_build_key(lambda: __name__)
