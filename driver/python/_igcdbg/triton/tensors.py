"""Where an argument's elements are in the host's memory, whichever library it is from."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple


class Tensor(NamedTuple):
    # That of the first element.
    address: int
    item_size: int
    shape: tuple[int, ...]
    # In bytes. NumPy's may be negative.
    strides: tuple[int, ...]
    is_writable: bool = True
    # Like `span`, for the memory that it is a view of.
    storage: tuple[int, int] | None = None

    @property
    def span(self) -> tuple[int, int]:
        """The address of its lowest byte, and that after its highest."""
        if 0 in self.shape:
            return self.address, self.address
        low, high = self.address, self.address + self.item_size
        for count, stride in zip(self.shape, self.strides):
            low += min((count - 1) * stride, 0)
            high += max((count - 1) * stride, 0)
        return low, high


def is_instance(value: Any, library: str, name: str) -> bool:
    """Without importing the library."""
    return isinstance(value, getattr(sys.modules.get(library), name, ()))


def _of_torch(name: str, value: Any) -> Tensor:
    with sys.modules["torch"]._C.DisableTorchFunction():
        if not value.is_cpu:
            raise ValueError(f"{name} is on '{value.device}', which the emulated GPU cannot reach")
        size = value.element_size()
        strides = tuple(stride * size for stride in value.stride())
        low = value.data_ptr() - value.storage_offset() * size
        storage = low, low + value.untyped_storage().nbytes()
        return Tensor(value.data_ptr(), size, tuple(value.shape), strides, storage=storage)


def _of_numpy(value: Any) -> Tensor:
    address, is_read_only = value.__array_interface__["data"]
    storage = None
    if is_instance(value.base, "numpy", "ndarray"):
        base = _of_numpy(value.base)
        storage = base.storage or base.span
    return Tensor(address, value.itemsize, value.shape, value.strides, not is_read_only, storage)


def describe(name: str, value: Any) -> Tensor:
    if is_instance(value, "triton", "TensorWrapper"):
        return describe(name, value.base)
    if is_instance(value, "torch", "Tensor"):
        return _of_torch(name, value)
    if is_instance(value, "numpy", "ndarray"):
        return _of_numpy(value)
    # A class of the user's that gives Triton a `data_ptr`, with the real thing inside.
    if hasattr(value, "data_ptr"):
        for part in getattr(value, "__dict__", {}).values():
            if is_known(part):
                tensor = describe(name, part)
                if tensor.address == value.data_ptr():
                    return tensor
    raise TypeError(
        f"{name} must be a torch tensor or a NumPy array, for its bounds to be known; "
        f"it is of type {type(value).__name__}"
    )


def is_known(value: Any) -> bool:
    return (
        is_instance(value, "torch", "Tensor")
        or is_instance(value, "numpy", "ndarray")
        or is_instance(value, "triton", "TensorWrapper")
    )
