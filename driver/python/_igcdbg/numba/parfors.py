"""Makes the body of a `prange` loop a frame of the function that it is in.

numba-dpex cuts each parallel loop out of a @dpjit function, and pastes its body into a kernel that
it writes as text. The rest of the function runs on the host, and loses our statements here.
"""

from __future__ import annotations

import copy
from typing import Any

from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks, compute_use_defs
from numba.parfors.parfor import Parfor, dummy_return_in_loop_body

from .statements import EdgeEvent, Enter, Leave, Line, Note, Store, variable_of


def _is_passable(kind: Any) -> bool:
    """A Store may come to name a variable of the host, which the kernel must then be given."""
    return isinstance(kind, (types.Number, types.Boolean, types.Array))


def _inputs(body: dict[int, Any]) -> dict[str, ir.Var]:
    """The variables that the body reads before it assigns them. Numba's own liveness follows a
    variable only as far back as its definition, and so finds those of the first block alone."""
    uses = compute_use_defs(body)
    with dummy_return_in_loop_body(body):
        graph = compute_cfg_from_blocks(body)
    live, pending = uses.usemap, list(body)
    while pending:
        label = pending.pop()
        for before, _ in graph.predecessors(label):
            if added := live[label] - uses.defmap[before] - live[before]:
                live[before] |= added
                pending.append(before)
    statements = (statement for block in body.values() for statement in block.body)
    variables = (var for statement in statements for var in statement.list_vars())
    return {var.name: var for var in variables if var.name in live[min(body)]}


def _maybe_unassigned(blocks: list[Any]) -> set[str]:
    """Numba gives a null to a variable on a path that does not assign it."""
    return {
        variable_of(assign.target.name)
        for block in blocks
        for assign in block.find_insts(ir.Assign)
        if isinstance(assign.value, ir.Expr) and assign.value.op == "null"
    }


def _open_frame(parfor: Any, enter: Enter, loc: ir.Loc, func_ir: Any, typemap: Any) -> None:
    body = parfor.loop_body
    for block in body.values():
        # Each work item passes the loop's own line once, at its start.
        block.body = [
            each
            for each in block.body
            if not (isinstance(each, (Line, EdgeEvent)) and each.loc.line == loc.line)
        ]
        for store in block.find_insts(Store):
            if store.var is not None and not _is_passable(typemap[store.var.name]):
                store.var = None
    enter = copy.copy(enter)
    enter.is_outermost = True
    names = {*enter.code.co_varnames, *enter.code.co_cellvars}
    names -= _maybe_unassigned([*func_ir.blocks.values(), parfor.init_block])
    # The array that an expression fills is made there. Python assigns it only when it is full.
    results = {assign.target.name for assign in parfor.init_block.find_insts(ir.Assign)}
    stores = [
        Store(variable_of(name), var, loc)
        for name, var in _inputs(body).items()
        if variable_of(name) in names and name not in results and _is_passable(typemap[name])
    ]
    body[min(body)].body[:0] = [enter, *stores, Line(loc, True)]


def move_into_loops(func_ir: Any, typemap: Any) -> None:
    """Runs when the loops have been found, and before Numba optimises across them."""
    graph = compute_cfg_from_blocks(func_ir.blocks)
    pending: list[tuple[int, tuple[tuple[Enter, ir.Loc], ...]]] = [(min(func_ir.blocks), ())]
    seen = set()
    while pending:
        label, calls = pending.pop()
        if label in seen:
            continue
        seen.add(label)
        for statement in func_ir.blocks[label].body:
            if isinstance(statement, Enter):
                calls += ((statement, statement.loc),)
            elif isinstance(statement, Leave):
                calls = calls[:-1]
            elif isinstance(statement, Line) and calls:
                calls = (*calls[:-1], (calls[-1][0], statement.loc))
            elif isinstance(statement, Parfor) and calls:
                _open_frame(statement, *calls[-1], func_ir, typemap)
        pending += [(after, calls) for after, _ in graph.successors(label)]
    for block in func_ir.blocks.values():
        block.body = [statement for statement in block.body if not isinstance(statement, Note)]
