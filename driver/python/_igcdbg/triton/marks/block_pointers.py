"""Follows block pointers through `tl.make_block_ptr`, `tl.advance`, assignments, tuples and calls.

Triton cannot take one apart. So its home holds what it was made from, and what is derived from it
reads that home. One of any other origin is not shown, nor is what may be derived from it.
"""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import triton.language as tl

from .build import RESULT, Frame
from .values import SEQUENCES, BlockPointer, Derived, is_block_pointer

if TYPE_CHECKING:
    from .front_end import Generator

# The indices that lead from a value to an item of it, through tuples.
Path = tuple[int, ...]


def _find_all(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if is_block_pointer(value):
        yield path, value
    elif isinstance(value, SEQUENCES):
        for index, item in enumerate(value):
            yield from _find_all(item, (*path, index))


def _replace(value: Any, found: dict[int, Derived | None]) -> Any:
    """`found` is by `id`. A named tuple that has a block pointer loses the names of its fields."""
    if isinstance(value, SEQUENCES) and any(_find_all(value)):
        return tuple(_replace(item, found) for item in value)
    return found.get(id(value)) or value


class Tracker:
    def __init__(
        self, generator: Generator, frame: Frame, call: tuple[Generator, dict[str, Any]] | None
    ) -> None:
        self._generator = generator
        self._frame = frame
        self._call = call
        self._values: dict[ast.AST, Any] = {}
        self._callees: dict[ast.AST, Frame] = {}
        if call:
            call[0].block_pointers._callees[call[0].node] = frame

    def note(self, node: ast.AST, value: Any) -> None:
        self._values[node] = value

    def assigned(self, values: dict[str, Any], statement: ast.stmt) -> dict[str, Any]:
        """The values that a statement has assigned, with each block pointer taken apart."""
        right: Any = getattr(statement, "value", None)
        found = {
            id(pointer): self._of(right, path, pointer)
            for path, pointer in _find_all(self._values.get(right))
        }
        return {name: _replace(value, found) for name, value in values.items()}

    def passed(self, values: dict[str, Any]) -> dict[str, Any]:
        """The same for parameters."""
        if not self._call:
            return values
        caller, arguments = self._call
        nodes = [*caller.node.args, *(keyword.value for keyword in caller.node.keywords)]
        tracker, found = caller.block_pointers, {}
        for name, value in values.items():
            given = [
                n for n in nodes if name in arguments and tracker._values.get(n) is arguments[name]
            ]
            for path, pointer in _find_all(value) if given else ():
                found[id(pointer)] = tracker._of(given[0], path, pointer, self._generator)
        return {name: _replace(value, found) for name, value in values.items()}

    def _of(
        self, node: ast.AST, path: Path, pointer: Any, reader: Generator | None = None
    ) -> Derived | None:
        """The block pointer at `path` in the node's value. A `reader` is outside the function or
        the branch that has computed the node, so all that it can use is what homes hold."""
        generator = reader or self._generator
        if isinstance(node, ast.Name):
            return _load(generator, self._frame, node.id, path, pointer)
        if isinstance(node, (ast.Tuple, ast.List)):
            is_plain = not any(isinstance(item, ast.Starred) for item in node.elts)
            return self._of(node.elts[path[0]], path[1:], pointer, reader) if is_plain else None
        if isinstance(node, ast.Subscript):
            index = tl.core._unwrap_if_constexpr(self._values.get(node.slice))
            is_item = isinstance(index, int)
            return self._of(node.value, (index, *path), pointer, reader) if is_item else None
        if isinstance(node, ast.IfExp):
            return self._choose(node, path, pointer, reader)
        if node in self._callees:
            return _load(generator, self._callees[node], RESULT, path, pointer)
        return self._made(node, pointer) if isinstance(node, ast.Call) and not reader else None

    def _choose(
        self, node: ast.IfExp, path: Path, pointer: Any, reader: Generator | None
    ) -> Derived | None:
        test = tl.core._unwrap_if_constexpr(self._values[node.test])
        if not isinstance(test, tl.tensor):
            return self._of(node.body if test else node.orelse, path, pointer, reader)
        if reader:
            return None
        a, b = (self._of(side, path, pointer, self._generator) for side in (node.body, node.orelse))
        if not (a and b):
            return None

        def choose(a: Any, b: Any) -> Any:
            if isinstance(a, tuple):
                return tuple(map(choose, a, b))
            return self._generator.emit("tl.where(test != 0, a, b)", test=test, a=a, b=b)

        return Derived(BlockPointer(*choose(a.parts, b.parts)), a.origins | b.origins)

    def _integers(self, items: Any) -> tuple[Any, ...]:
        items = items if isinstance(items, SEQUENCES) else [items]
        return tuple(self._generator.emit("tl.cast(item, tl.int64)", item=item) for item in items)

    def _made(self, node: ast.Call, pointer: Any) -> Derived | None:
        function, arguments = self._values[node.func], list(node.args)
        if isinstance(node.func, ast.Attribute) and is_block_pointer(self._values[node.func.value]):
            function = getattr(tl, node.func.attr, None)
            arguments.insert(0, node.func.value)
        if function is not tl.make_block_ptr and function is not tl.advance:
            return None
        if any(isinstance(argument, ast.Starred) for argument in arguments):
            return None
        nodes = dict(zip(inspect.signature(function).parameters, arguments))
        nodes.update({keyword.arg or "": keyword.value for keyword in node.keywords})
        if function is tl.make_block_ptr:
            base, *lists = (self._values[nodes[name]] for name in BlockPointer._fields)
            return Derived(BlockPointer(base, *map(self._integers, lists)), frozenset())
        before = self._of(nodes["base"], (), pointer)
        if before is None:
            return None
        moves = zip(before.parts.offsets, self._integers(self._values[nodes["offsets"]]))
        # Triton's offsets have 32 bits.
        add = "(offset + move).to(tl.int32).to(tl.int64)"
        offsets = tuple(self._generator.emit(add, offset=old, move=move) for old, move in moves)
        return before._replace(parts=before.parts._replace(offsets=offsets))


def _load(reader: Generator, frame: Frame, name: str, path: Path, pointer: Any) -> Derived | None:
    home = frame.current.get(name)
    if not home or not home.type:
        return None
    address, kind = home.address, home.type
    for index in path:
        kind = kind["members"][index]
        address += kind["at"]

    def load(offset: int) -> Any:
        return reader.emit("tl.load(at)", at=reader.pointer_to(address + offset, tl.int64))

    base, *lists = kind["members"]
    base_type = tl.pointer_type(pointer.type.element_ty.element_ty)
    parts = BlockPointer(
        reader.emit("at.to(kind)", at=load(base["at"]), kind=base_type),
        *(tuple(load(part["at"] + item["at"]) for item in part["members"]) for part in lists),
    )
    return Derived(parts, frozenset([frame.variables[name]]))
