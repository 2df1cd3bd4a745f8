"""Edits of Triton's MLIR and LLVM IR, which Python can reach only as text."""

from __future__ import annotations

import re
import tempfile
from typing import Any, Callable

from triton._C.libtriton import ir

from . import say_once

# MLIR prints no location for what a loop carries, and its parser gives that a line of the text. The
# text begins this far down, so that such a line is not taken for one of the source.
_FIRST_LINE = 1 << 20


def _parse_mlir(text: str, context: Any) -> Any:
    with tempfile.NamedTemporaryFile("w", suffix=".mlir", encoding="utf-8") as file:
        file.write("\n" * _FIRST_LINE + text)
        file.flush()
        module = ir.parse_mlir_module(file.name, context)
    module.context = context
    return module


def _drop_lines_of_text(llir: str) -> str:
    def drop(found: re.Match[str]) -> str:
        return "!DILocation(line: 0" if int(found[1]) > _FIRST_LINE else found[0]

    return re.sub(r"!DILocation\(line: (\d+)(?:, column: \d+)?", drop, llir)


def lower_edited(make_llir: Any, module: Any, metadata: Any, ttgir: str, loss: str) -> str:
    """The LLVM IR of `ttgir`, an edit of the module's text. If this Triton does not take that, it
    is the module's own, and the user is told the `loss`."""
    try:
        return _drop_lines_of_text(str(make_llir(_parse_mlir(ttgir, module.context), metadata)))
    except RuntimeError:
        pass
    llir = str(make_llir(module, metadata))
    say_once(f"this Triton does not take igcdbg's edit of a kernel's IR, so {loss}")
    return llir


def next_node(llir: str) -> int:
    """The first number after those of its metadata."""
    return 1 + max(map(int, re.findall(r"^!(\d+) = ", llir, re.MULTILINE)), default=0)


def replace_calls(llir: str, prefix: str, expand: Callable[[str, str], list[str]]) -> str:
    """Removes the functions whose names have that prefix, and whose results are unused. For each
    call, `expand` gets the rest of the name and the location, and gives instructions to put there.
    """

    def replace(call: re.Match[str]) -> str:
        result, rest, location = call.groups("")
        # Values without names are numbered in order, so the result must stay defined.
        code = expand(rest, location) + ([f"{result}add i32 0, 0"] if result else [])
        return "\n".join(f"  {line}{location and ', !dbg '}{location}" for line in code)

    llir = re.sub(rf"(?m)^declare .* @{prefix}\w+\(.*$", "", llir)
    return re.sub(
        rf"(?m)^ +(%\S+ = )?.*\bcall\b.* @{prefix}(\w+)\(.*?(?:, !dbg (!\d+).*)?$", replace, llir
    )
