"""Tensors that a kernel is given by their address, as a number or in a table of numbers.

`data_ptr()` is an address on the host. The tensor that it lies in is looked for among the live
objects and mirrored like an argument, and for the launch the number is replaced by its copy's.
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import sys
import weakref
from bisect import bisect_right
from types import FrameType
from typing import Any, Iterable, Iterator

from . import tensors
from .mirror import Mirror, find_regions
from .tensors import Tensor

# Below this an ordinary number may well lie inside a tensor, since some Pythons have a low heap.
HIGH = 2**32
LOWEST, HIGHEST = 2**16, 2**56

# The tensors that addresses have led to before. A search of all objects takes a tenth of a second.
_owners: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def is_converting(ir: str) -> bool:
    """Whether a kernel makes pointers from data, or data from pointers."""
    return any(mark in ir for mark in ("tt.int_to_ptr", "tt.ptr_to_int", "!tt.ptr<!tt.ptr"))


def _live_tensors() -> list[Any]:
    """The collector tracks no NumPy array, nor a tuple or a dict that holds only those."""
    names = ("torch", "Tensor"), ("numpy", "ndarray")
    classes = tuple(getattr(sys.modules[name], kind) for name, kind in names if name in sys.modules)
    tracked = gc.get_objects()
    batch = tracked + gc.get_referents(*tracked)
    frame: FrameType | None = sys._getframe(1)
    while frame:
        batch += frame.f_locals.values()
        frame = frame.f_back
    found = {}
    while batch:
        wanted = {kind for kind in set(map(type, batch)) if issubclass(kind, classes)}
        found.update({id(each): each for each in batch if type(each) in wanted})
        containers = (each for each in batch if type(each) in (dict, tuple))
        batch = gc.get_referents(*(each for each in containers if not gc.is_tracked(each)))
    return list(found.values())


def _find_owners(numbers: set[int], candidates: Iterable[Any]) -> dict[int, Tensor]:
    """For each number, the largest tensor that begins there, or else the largest around it, or
    else one that ends there."""
    described = []
    for value in candidates:
        # Those on other devices, and the kinds that have no memory of their own.
        with contextlib.suppress(ValueError, RuntimeError):
            tensor = tensors.describe("", value)
            described.append((tensor.span[0] - tensor.span[1], tensor, value))
    ordered = sorted(numbers)
    owners: dict[int, Tensor] = {}
    for _, tensor, value in sorted(described, key=lambda each: each[0]):
        low, high = tensor.span
        for number in ordered[bisect_right(ordered, low - 1) : bisect_right(ordered, high - 1)]:
            if number not in owners or tensor.address == number != owners[number].address:
                owners[number] = tensor
                _owners[id(value)] = value
    ends = {tensor.span[1]: tensor for size, tensor, _ in described if size}
    return {**{number: ends[number] for number in numbers & ends.keys()}, **owners}


def _words(low: int, high: int) -> Any:
    return (ctypes.c_uint64 * ((high - low) // 8)).from_address(low)


class Addresses:
    """Those among a launch's numbers, and in its tensors of 64-bit integers."""

    def __init__(self, numbers: dict[str, int], tables: dict[str, Tensor]) -> None:
        self._tables = find_regions(tables.items())
        self._found: dict[int, Tensor] = {}
        # By the place of their address, such as `*pointers[2]`.
        self.tensors: dict[str, Tensor] = {}
        groups = {name: [number] for name, number in numbers.items()}
        groups.update({name: _words(*table.span)[:] for name, table in tables.items()})
        likely = {word for words in groups.values() for word in words if LOWEST <= word < HIGHEST}
        owners = _find_owners(likely, list(_owners.values()))
        if any(word not in owners or owners[word].address != word for word in likely):
            owners = _find_owners(likely, _live_tensors())
        for name, words in groups.items() if owners else ():
            is_pure = len(words) > 1 and all(word in owners for word in words if word)
            for index, word in enumerate(words):
                owner = owners.get(word)
                is_address = owner and (word >= HIGH or word == owner.address or is_pure)
                if owner and is_address and word not in self._found:
                    self._found[word] = owner
                    self.tensors[f"*{name}[{index}]" if name in tables else f"*{name}"] = owner

    def on_device(self, number: int, mirror: Mirror) -> int:
        """The number itself if it is no address."""
        return mirror.on_device(number) if number in self._found else number

    @contextlib.contextmanager
    def translated(self, mirror: Mirror) -> Iterator[None]:
        """The copies of the tables hold the device's addresses meanwhile."""
        copies = [(mirror.on_device(table.low), table.size) for table in self._tables]
        tables = [_words(copy, copy + size) for copy, size in copies]
        for words in tables if self._found else ():
            words[:] = [self.on_device(word, mirror) for word in words]
        try:
            yield
        finally:
            for words in tables:
                words[:] = [word >= HIGH and mirror.on_host(word) or word for word in words]
