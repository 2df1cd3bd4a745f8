"""Passes the arguments of a Triton kernel to the device, and runs it."""

from __future__ import annotations

import operator
import struct
import threading
from typing import Any, Iterator, NamedTuple, Sequence

from . import limits, tensors, versions
from .addresses import Addresses
from .device import Kernel
from .mirror import Mirror
from .tensors import Tensor

# A kernel's arguments and the mirror are shared by all threads.
_lock = threading.RLock()


class Argument(NamedTuple):
    """One parameter of the machine code."""

    # As the kernel would write it: `x`, `pair[0]` or `config.bias`.
    name: str
    # Triton's type, such as `i32` or `*fp16`.
    kind: str
    value: Any


def flatten(name: str, kind: Any, value: Any) -> Iterator[Argument]:
    if isinstance(kind, tuple):
        fields = getattr(value, "_fields", None)
        for index, item_kind in enumerate(kind):
            part = f"{name}.{fields[index]}" if fields else f"{name}[{index}]"
            yield from flatten(part, item_kind, value[index])
    elif kind.startswith("tensordesc"):
        yield from map(Argument._make, versions.descriptor_parts(name, kind, value))
    elif kind != "constexpr":
        yield Argument(name, kind, value)


def _pack_float(form: str, value: float) -> bytes:
    try:
        return struct.pack(form, value)
    except OverflowError:
        return struct.pack(form, value * float("inf"))


def pack(argument: Argument) -> bytes:
    """A number's bytes, cut or rounded as Triton's own launcher does."""
    name, kind, value = argument
    try:
        if kind[0] in "iu":
            size = (int(kind[1:]) + 7) // 8
            return (operator.index(value) % 256**size).to_bytes(size, "little")
        if kind == "bf16":
            return _pack_float("<f", float(value))[2:]
        return _pack_float({"16": "<e", "32": "<f", "64": "<d"}[kind.lstrip("fp")], float(value))
    except (TypeError, KeyError, ValueError):
        raise TypeError(f"{name} is {value!r}, which cannot be passed as {kind}") from None


def describe(argument: Argument, tensor: tensors.Tensor | None) -> bytes:
    """For reports and debuggers, as in runtime/protocol/protocol.h."""
    numbers = [0, 0, 0, 0]
    if tensor:
        low, high = tensor.storage or tensor.span
        numbers = [tensor.item_size, high - low, tensor.address - low, len(tensor.shape)]
        numbers += [number for axis in zip(tensor.shape, tensor.strides) for number in axis]
    texts = f"{argument.name}\0{argument.kind}\0".encode()
    return texts + struct.pack(f"<{len(numbers)}q", *numbers)


def _is_wide(kind: str) -> bool:
    """Whether a value of that type can be an address."""
    return kind[0] == "*" or kind in ("i64", "u64")


def _check_grid(grid: Sequence[Any], group_size: int) -> list[int]:
    counts = [operator.index(count) for count in grid]
    if min(counts) < 0 or max(counts[0] * group_size, *counts) >= 2**32:
        raise ValueError(f"the grid {tuple(counts)} is negative, or has too many work items")
    return counts


class Launcher:
    """Triton makes one for each compiled kernel."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self.signature = dict(source.signature)
        self.metadata = metadata

    def __call__(self, *given: Any) -> None:
        grid, (_, kernel, _, launch_metadata, on_enter, on_exit) = given[:3], given[3:9]
        values = given[9:]
        if len(values) != len(self.signature):
            raise TypeError(
                f"{kernel.name} takes {len(self.signature)} arguments, not {len(values)}"
            )
        arguments = [
            argument
            for (name, kind), value in zip(self.signature.items(), values)
            for argument in flatten(str(name), kind, value)
        ]
        if on_enter is not None:
            on_enter(launch_metadata)
        with _lock:
            self._launch(kernel, grid, arguments)
        if on_exit is not None:
            on_exit(launch_metadata)

    def _launch(self, kernel: Kernel, grid: Sequence[Any], arguments: list[Argument]) -> None:
        group_size = self.metadata.num_warps * self.metadata.threads_per_warp
        counts = _check_grid(grid, group_size)
        if group_size > kernel.max_group_size:
            raise RuntimeError(
                f"{self.metadata.num_warps} warps make {group_size} work items, and "
                f"{kernel.name} can have at most {kernel.max_group_size} on this GPU"
            )
        passed = {
            name: tensors.describe(name, value)
            for name, kind, value in arguments
            if kind[0] == "*" and value is not None and not isinstance(value, int)
        }
        for tensor in passed.values():
            limits.check_size(tensor.shape)
        kernel.describe_arguments(b"".join(describe(a, passed.get(a.name)) for a in arguments))
        self._set_hidden_arguments(kernel, len(arguments))
        addresses = self._find_addresses(arguments, passed)
        with Mirror({**passed, **addresses.tensors}.items()) as mirror:
            for index, (name, kind, value) in enumerate(arguments):
                if name in passed:
                    is_empty = 0 in passed[name].shape
                    value = 0 if is_empty else mirror.on_device(passed[name].address)
                elif isinstance(value, int):
                    value = addresses.on_device(value, mirror) if _is_wide(kind) else value
                if kind[0] == "*":
                    kernel.set_pointer(index, value or 0)
                else:
                    kernel.set_value(index, pack(Argument(name, kind, value)))
            with addresses.translated(mirror):
                kernel.launch(counts, group_size)

    def _find_addresses(self, arguments: list[Argument], passed: dict[str, Tensor]) -> Addresses:
        is_converting = self.metadata.converts_pointers
        numbers = {
            name: value
            for name, kind, value in arguments
            if isinstance(value, int) and (kind[0] == "*" or is_converting and _is_wide(kind))
        }
        tables = {
            name: passed[name]
            for name, kind, _ in arguments
            if is_converting and name in passed and _is_wide(kind[1:].lstrip("k"))
        }
        return Addresses(numbers, tables)

    def _set_hidden_arguments(self, kernel: Kernel, first: int) -> None:
        end = first + versions.scratch_count()
        # The newest versions may declare the local memory in the kernel instead.
        if not end <= kernel.argument_count <= end + bool(self.metadata.shared):
            raise RuntimeError(
                f"{kernel.name} has {kernel.argument_count} parameters where igcdbg expects {end}; "
                "it does not know how this version of Triton passes them"
            )
        for index in range(first, end):
            kernel.set_pointer(index, 0)
        if kernel.argument_count > end:
            kernel.set_local_memory(end, self.metadata.shared)
