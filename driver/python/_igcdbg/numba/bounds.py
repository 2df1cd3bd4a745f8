"""Checks each index of the user's kernels, where Numba does not.

An index outside an inner axis, or outside a view, still gives an address in the allocation. Numba's
own check would end the work item, and so change what the kernel computes. This one is a trap
(runtime/protocol/trap.h), after which the access is made as on a GPU.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils, lowering

from ..wrapping import wrap
from . import users_file

LONG = llvm.IntType(64)
PAIR = llvm.VectorType(LONG, 2)
GLOBAL_MEMORY = 1
TRAP_UNCHECKED_INDEX, TRAP_STORE_SIZE = 14, 16
StoreInstr: Any = llvm.StoreInstr


class VolatileStore(StoreInstr):
    """llvmlite has none."""

    def descr(self, text: list[str]) -> None:
        plain: list[str] = []
        super().descr(plain)
        text.append("".join(plain).replace("store", "store volatile", 1))


def _trap(builder: Any, axis: int, *numbers: Any) -> None:
    pair = PAIR(None)
    for position, number in enumerate(numbers):
        pair = builder.insert_element(pair, number, llvm.IntType(32)(position))
    address = 0x0BAD << 48 | TRAP_UNCHECKED_INDEX << 40 | axis << 8 | TRAP_STORE_SIZE
    store = VolatileStore(
        builder.block, pair, builder.inttoptr(LONG(address), PAIR.as_pointer(GLOBAL_MEMORY))
    )
    store.align = TRAP_STORE_SIZE
    builder._insert(store)


def _check(original: Any, context: Any, builder: Any, index: Any, size: Any, axis: Any) -> None:
    """A negative index has had the size added, which the report takes off again."""
    if not getattr(context, "traps_indices", False):
        original(context, builder, index, size, axis)
    elif index.type == size.type == LONG:
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, size)):
            _trap(builder, axis, index, size)


def _start_function(original: Any, self: Any) -> None:
    """Each function is lowered with its own copy of the context."""
    if not self.context.enable_boundscheck and users_file(self):
        self.context.enable_boundscheck = self.context.traps_indices = True
    original(self)


def apply() -> None:
    wrap(cgutils, "do_boundscheck", _check)
    wrap(lowering.Lower, "pre_lower", _start_function)
