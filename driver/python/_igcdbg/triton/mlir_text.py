"""Edits of Triton's MLIR, which Python can reach only as text."""

from __future__ import annotations

import tempfile
from typing import Any

from triton._C.libtriton import ir


def parse(text: str, context: Any) -> Any:
    with tempfile.NamedTemporaryFile("w", suffix=".mlir", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        module = ir.parse_mlir_module(file.name, context)
    module.context = context
    return module
