"""Lays out one of Triton's values in memory, and says what its type is.

dwarf/marked/types.c lists the forms of a type.
"""

from __future__ import annotations

import math
import struct
from typing import Any, NamedTuple

import triton.language as tl

TEXT_LIMIT = 128
ALIGNMENT = 8
SEQUENCES = tuple, list, tl.tuple

# By Triton's name, NumPy's. Triton's names for its integers are NumPy's too.
_DTYPES = {
    "int1": "bool",
    "fp16": "float16",
    "bf16": "bfloat16",
    "fp32": "float32",
    "fp64": "float64",
}


class BlockPointer(NamedTuple):
    """What `tl.make_block_ptr` was given. Triton's own value has no bytes that could be stored."""

    base: Any
    shape: tuple[Any, ...]
    strides: tuple[Any, ...]
    offsets: tuple[Any, ...]
    block_shape: tuple[Any, ...]


class Derived(NamedTuple):
    """A block pointer's parts, and the variables from whose homes they were loaded."""

    parts: BlockPointer
    origins: frozenset[Any]


def dtype_name(dtype: Any) -> str | None:
    """None for a type that NumPy has no name for."""
    return _DTYPES.get(str(dtype), str(dtype) if dtype.is_int() else None)


def is_block_pointer(value: Any) -> bool:
    return isinstance(value, tl.tensor) and value.type.is_ptr() and value.type.element_ty.is_block()


def stored_dtype(dtype: Any) -> Any:
    """A float of 8 bits is kept as the float16 that is equal to it."""
    if dtype.is_ptr():
        return tl.int64
    return tl.int8 if dtype == tl.int1 else dtype if dtype_name(dtype) else tl.float16


def shape_of(tensor: Any) -> list[int]:
    return [int(getattr(extent, "value", extent)) for extent in tensor.shape]


def number_bytes(value: object) -> tuple[str, bytes] | None:
    """The dtype and the bytes of one of Python's numbers; None for anything else."""
    if isinstance(value, bool):
        return "bool", bytes([value])
    if isinstance(value, float):
        return "float64", struct.pack("<d", value)
    if isinstance(value, int) and -(2**63) <= value < 2**64:
        return "int64" if value < 2**63 else "uint64", struct.pack("<Q", value % 2**64)
    return None


class Layout:
    """`tensors` and `constants` have their offsets. `type` is None if the value cannot be shown."""

    def __init__(self, value: Any) -> None:
        self.size = 0
        self.tensors: list[tuple[int, Any]] = []
        self.constants: list[tuple[int, bytes]] = []
        self.origins: set[Any] = set()
        self.type = self._add(value)

    def _add(self, value: Any) -> dict[str, Any] | None:
        while isinstance(value, tl.constexpr):
            value = value.value
        if isinstance(value, tl.tensor):
            return None if is_block_pointer(value) else self._add_tensor(value)
        if isinstance(value, Derived):
            self.origins |= value.origins
            return self._add_tuple(value.parts)
        if isinstance(value, SEQUENCES):
            return self._add_tuple(value)
        if number := number_bytes(value):
            self._add_bytes(number[1])
            return {"dtype": number[0]}
        if isinstance(value, tl.dtype) and (name := dtype_name(value)):
            return self._add_text("dtype", name)
        if isinstance(value, str):
            return self._add_text("str", value)
        if value is None:
            return self._add_text("NoneType", "None")
        if isinstance(value, (tl.dtype, int)) or callable(value):
            return self._add_text("repr", getattr(value, "__name__", str(value)))
        return None

    def _add_bytes(self, data: bytes) -> None:
        self.constants.append((self.size, data))
        self.size += len(data)

    def _add_text(self, kind: str, text: str) -> dict[str, Any] | None:
        data = text.encode(errors="replace") + b"\0"
        if len(data) > TEXT_LIMIT or data.count(0) > 1:
            return None
        self._add_bytes(data)
        return {"text": kind, "size": len(data)}

    def _add_tensor(self, tensor: Any) -> dict[str, Any]:
        dtype, shape = tensor.dtype, shape_of(tensor)
        stored = stored_dtype(dtype)
        self.tensors.append((self.size, tensor))
        self.size += math.prod(shape) * stored.primitive_bitwidth // 8
        if dtype.is_ptr():
            return {"pointer": dtype_name(dtype.element_ty) or "uint8", "shape": shape}
        return {"dtype": dtype_name(dtype) or dtype_name(stored), "shape": shape}

    def _add_tuple(self, value: Any) -> dict[str, Any] | None:
        if isinstance(value, tl.tuple):
            names = getattr(value.type, "fields", None)
        else:
            names = getattr(value, "_fields", None)
        start, members = self.size, []
        for index, item in enumerate(value):
            self.size += -self.size % ALIGNMENT
            offset = self.size - start
            if (kind := self._add(item)) is None:
                return None
            members.append({"name": names[index] if names else f"f{index}", "at": offset, **kind})
        self.size += -self.size % ALIGNMENT or (0 if members else ALIGNMENT)
        name = "block_pointer" if isinstance(value, BlockPointer) else "tuple"
        return {"struct": name, "members": members, "size": self.size - start}
