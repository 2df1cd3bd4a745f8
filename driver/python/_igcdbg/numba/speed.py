"""Keeps unoptimised code quick in the emulator, without an optimiser that would move statements.

Numba puts every temporary, array descriptor and iterator in memory. No debugger looks at those, so
they are promoted to registers; only the homes stay.
"""

from __future__ import annotations

from typing import Any

from llvmlite import binding
from llvmlite import ir as llvm
from numba.core import cgutils

WORD, LONG = llvm.IntType(32), llvm.IntType(64)
NESTING = 3
IRBuilder: Any = llvm.IRBuilder


def _is_aggregate(kind: Any) -> bool:
    return isinstance(kind, (llvm.LiteralStructType, llvm.ArrayType))


class ScalarBuilder(IRBuilder):
    """Loads and stores a struct field by field, and sees through the struct that they make.

    LLVM can then drop the fields that are not used. Besides, IGC 1.0.12504 miscompiles a struct in
    registers under -cl-opt-disable: it lays the `i1` of an iterator's pair over its `i64`.
    """

    def _field(self, pointer: Any, index: int) -> Any:
        return self.gep(pointer, [WORD(0), WORD(index)], inbounds=True)

    def load(self, ptr: Any, name: str = "", align: int | None = None) -> Any:
        kind = ptr.type.pointee
        if not _is_aggregate(kind) or align is not None:
            return super().load(ptr, name, align)
        value = kind(llvm.Undefined)
        for index in range(len(kind)):
            value = self.insert_value(value, self.load(self._field(ptr, index)), index)
        return value

    def store(self, value: Any, ptr: Any, align: int | None = None) -> Any:
        kind = value.type
        if not _is_aggregate(kind) or align is not None or kind != ptr.type.pointee:
            return super().store(value, ptr, align)
        for index in range(len(kind)):
            self.store(self.extract_value(value, index), self._field(ptr, index))
        return None

    def extract_value(self, agg: Any, idx: Any, name: str = "") -> Any:
        first, *rest = idx if isinstance(idx, (list, tuple)) else [idx]
        while isinstance(agg, llvm.InsertValue) and agg.indices[0] != first:
            agg = agg.aggregate
        if isinstance(agg, llvm.InsertValue) and len(agg.indices) == 1:
            field = agg.value
        elif isinstance(agg, llvm.InsertValue):
            outer = self.extract_value(agg.aggregate, first)
            field = self.insert_value(outer, agg.value, agg.indices[1:])
        elif isinstance(agg, llvm.Constant) and agg.constant in (None, llvm.Undefined):
            field = agg.type.elements[first](agg.constant)
        elif isinstance(agg, llvm.Constant) and isinstance(agg.constant, (list, tuple)):
            field = agg.constant[first]
        else:
            field = super().extract_value(agg, first, name)
        return self.extract_value(field, rest, name) if rest else field

    def high_word(self, value: Any) -> Any:
        return self.trunc(self.lshr(value, LONG(32)), WORD)

    def icmp_signed(self, cmpop: str, lhs: Any, rhs: Any, name: str = "") -> Any:
        """IGC takes 13 instructions to compare 64 bits, and every index is tested for its sign."""
        is_zero = isinstance(rhs, llvm.Constant) and rhs.constant in (0, None)
        if cmpop == "<" and is_zero and lhs.type == LONG:
            lhs, rhs = self.high_word(lhs), WORD(0)
        return super().icmp_signed(cmpop, lhs, rhs, name)


def check_bounds(
    original: Any, context: Any, builder: Any, index: Any, size: Any, *rest: Any
) -> None:
    """Numba's own check is reached only by an index that fails one of 32 bits."""
    if not isinstance(builder, ScalarBuilder) or not index.type == size.type == LONG:
        original(context, builder, index, size, *rest)
        return
    is_large = builder.icmp_unsigned("!=", builder.high_word(index), WORD(0))
    low = builder.select(is_large, WORD(-1), builder.trunc(index, WORD))
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", low, builder.trunc(size, WORD))):
        original(context, builder, index, size, *rest)


def pin(builder: Any, slot: Any) -> None:
    """`promote` leaves this slot in memory, because its address seems to escape."""
    builder.ptrtoint(slot, LONG)


def promote(module: Any, names: set[str]) -> None:
    """Works on the functions of those names, and only once. No pass here moves a store, or takes a
    value from one that stays."""
    with binding.create_module_pass_manager() as passes:
        passes.add_always_inliner_pass()
        passes.run(module)
    with binding.create_function_pass_manager(module) as passes:
        # An iterator points to slots of its own, which are free only once it has been promoted.
        for _ in range(NESTING):
            passes.add_sroa_pass()
        # Under -cl-opt-disable, IGC 1.0.12504 leaves the high half of `add i64 1, 3` unwritten.
        passes.add_sccp_pass()
        passes.add_aggressive_dead_code_elimination_pass()
        passes.initialize()
        for function in module.functions:
            if function.name in names:
                passes.run(function)
        passes.finalize()
