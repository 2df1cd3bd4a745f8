"""Follows block pointers through `tl.make_block_ptr`, `tl.advance`, assignments and calls.

Triton cannot take one apart. So its home holds what it was made from, and what is derived from it
reads that home. A name that has once held one of any other origin is not shown again.
"""

from __future__ import annotations

import ast
import inspect
from typing import TYPE_CHECKING, Any

import triton.language as tl

from .values import BlockPointer, is_block_pointer

if TYPE_CHECKING:
    from .front_end import Generator


class Tracker:
    def __init__(self, generator: Generator, call: tuple[Generator, dict[str, Any]] | None) -> None:
        self._generator = generator
        self._call = call
        self._values: dict[ast.AST, Any] = {}
        self._lost: set[str] = set()

    def note(self, node: ast.AST, value: Any) -> None:
        self._values[node] = value

    def assigned(self, values: dict[str, Any], statement: ast.stmt) -> dict[str, Any]:
        """The values that a statement has assigned, with each block pointer taken apart."""
        right: Any = getattr(statement, "value", None)
        sources = getattr(right, "elts", [right])
        return self._replace(
            values,
            lambda value: next(
                (self._of(node) for node in sources if self._values.get(node) is value), None
            ),
        )

    def passed(self, values: dict[str, Any]) -> dict[str, Any]:
        """The same for parameters. Only those that are variables of the caller can be followed."""
        if not self._call:
            return values
        caller, arguments = self._call
        given = {id(values[name]): value for name, value in arguments.items() if name in values}

        def find(value: Any) -> BlockPointer | None:
            names = [name for name, own in caller.lscope.items() if own is given.get(id(value))]
            return self._load(caller, names[0], value) if names else None

        return self._replace(values, find)

    def _replace(self, values: dict[str, Any], find: Any) -> dict[str, Any]:
        found = {name: find(value) for name, value in values.items() if is_block_pointer(value)}
        self._lost.update(name for name, parts in found.items() if parts is None)
        return {**values, **{name: found[name] for name in found.keys() - self._lost}}

    def _integers(self, items: Any) -> tuple[Any, ...]:
        items = items if isinstance(items, (tuple, list, tl.tuple)) else [items]
        return tuple(self._generator.emit("tl.cast(item, tl.int64)", item=item) for item in items)

    def _load(self, owner: Generator, name: str, value: Any) -> BlockPointer | None:
        home = owner.frame.current.get(name) if owner.frame else None
        if not home or not home.type or name in owner.block_pointers._lost:
            return None
        emit, block = self._generator.emit, value.type.element_ty

        def load(offset: int) -> Any:
            return emit(
                "tl.load(at)", at=self._generator.pointer_to(home.address + offset, tl.int64)
            )

        base, *lists = home.type["members"]
        return BlockPointer(
            emit("at.to(kind)", at=load(base["at"]), kind=tl.pointer_type(block.element_ty)),
            *(tuple(load(part["at"] + item["at"]) for item in part["members"]) for part in lists),
        )

    def _of(self, node: ast.AST) -> BlockPointer | None:
        if isinstance(node, ast.Name):
            return self._load(self._generator, node.id, self._values[node])
        if not isinstance(node, ast.Call):
            return None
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
            return BlockPointer(base, *map(self._integers, lists))
        before = self._of(nodes["base"])
        if before is None:
            return None
        moves = zip(before.offsets, self._integers(self._values[nodes["offsets"]]))
        # Triton's offsets have 32 bits.
        add = "(offset + move).to(tl.int32).to(tl.int64)"
        return before._replace(
            offsets=tuple(self._generator.emit(add, offset=old, move=move) for old, move in moves)
        )
