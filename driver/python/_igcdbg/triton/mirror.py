"""Copies of the host's tensors in device memory, for the length of one launch.

Each tensor gets an allocation that ends where it ends, so the device's checks know its own bounds
even if it is a view of a larger one. Tensors that overlap share an allocation, and stay aliases.
"""

from __future__ import annotations

import ctypes
import os
from dataclasses import dataclass, field
from typing import Iterable

from .device import device
from .tensors import Tensor

# The most that code may assume of an address: Triton specialises on 16, and 2-D blocks want 64.
ALIGNMENT = 64

_memcmp = ctypes.CDLL(None).memcmp
_memcmp.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t

# The size and address of each allocation of the last launch. Fresh pages cost more than the copy.
_spare: list[tuple[int, int]] = []
# They stay the parent's.
os.register_at_fork(after_in_child=_spare.clear)


@dataclass
class Region:
    """Bytes of the host that belong to one tensor, or to several that overlap."""

    low: int
    high: int
    tensors: dict[str, Tensor] = field(default_factory=dict)
    # Where `low` is in device memory.
    copy: int = 0

    @property
    def size(self) -> int:
        return self.high - self.low

    @property
    def padding(self) -> int:
        """As few bytes before the copy as leave each tensor as well aligned as it is."""
        alignment = max(tensor.address & -tensor.address for tensor in self.tensors.values())
        return self.low % min(alignment, ALIGNMENT)

    def has_changed(self, low: int, high: int) -> bool:
        return bool(_memcmp(low, self.copy + low - self.low, high - low))


def find_regions(tensors: Iterable[tuple[str, Tensor]]) -> list[Region]:
    regions: list[Region] = []
    for (low, high), name, tensor in sorted((t.span, name, t) for name, t in tensors):
        if low == high:
            continue
        if not regions or low >= regions[-1].high:
            regions.append(Region(low, high))
        regions[-1].high = max(regions[-1].high, high)
        regions[-1].tensors[name] = tensor
    return regions


class Mirror:
    """`with Mirror(tensors):` copies them to the device, and back. One exists at a time."""

    def __init__(self, tensors: Iterable[tuple[str, Tensor]]) -> None:
        self.regions = find_regions(tensors)

    def __enter__(self) -> Mirror:
        unused = _spare[:]
        for region in self.regions:
            size = region.padding + region.size
            block = next((block for block in unused if block[0] == size), None)
            if block:
                unused.remove(block)
            else:
                block = size, device().allocate(size)
                _spare.append(block)
            region.copy = block[1] + region.padding
            ctypes.memmove(region.copy, region.low, region.size)
        for block in unused:
            _spare.remove(block)
            device().free(block[1])
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        refused = []
        for region in self.regions:
            # Memory that a kernel only reads may be mapped so, whatever its tensor says.
            if not region.has_changed(region.low, region.high):
                continue
            for tensor in region.tensors.values():
                low, high = tensor.span
                if tensor.is_writable:
                    ctypes.memmove(low, region.copy + low - region.low, high - low)
            refused += [
                name
                for name, tensor in region.tensors.items()
                if not tensor.is_writable and region.has_changed(*tensor.span)
            ]
        if refused and not error:
            raise ValueError(f"the kernel wrote to {refused[0]}, which is a read-only array")

    def on_device(self, address: int) -> int:
        """Where that byte of the host is, or 0. A region's end counts, unless the next begins."""
        for region in reversed(self.regions):
            if region.low <= address <= region.high:
                return region.copy + address - region.low
        return 0

    def on_host(self, address: int) -> int:
        """Where that byte of a copy came from, or 0."""
        for region in self.regions:
            if 0 <= address - region.copy <= region.size:
                return region.low + address - region.copy
        return 0
