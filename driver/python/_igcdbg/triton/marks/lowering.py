"""Puts the code of each mark into the LLVM IR, and the build's description into the SPIR-V."""

from __future__ import annotations

import json
import re
import struct
from typing import Any

from .. import ir_text
from .build import FIRST_HOME, Build, Place
from .front_end import SYMBOL

# Around the attributes of a function that has marks and is not the kernel.
_CALLEE = re.compile(
    rf"^(define internal .*\).*) #\d+(?=.*\n(?:(?!}}).*\n)*?.* @{SYMBOL})", re.MULTILINE
)

# OpenCL's barrier(), with fences for local and global memory.
_BARRIER_NAME = "@_Z7barrierj"
_BARRIER = f"call spir_func void {_BARRIER_NAME}(i32 3)"

PREFIX = b"igcdbg marks:"
_CHUNK = 1 << 17
_OP_STRING = 7
# OpCapability, OpExtension, OpExtInstImport, OpMemoryModel, OpEntryPoint and OpExecutionMode(Id).
_BEFORE_STRINGS = {17, 10, 11, 14, 15, 16, 331}
_HEADER_WORDS, _BOUND = 5, 3


def _stores(address: int, data: bytes) -> list[str]:
    stores = []
    while data:
        size = 8 if len(data) >= 8 and address % 8 == 0 else 1
        value = int.from_bytes(data[:size], "little", signed=True)
        target = f"ptr addrspace(1) inttoptr (i64 {address} to ptr addrspace(1))"
        stores.append(f"store volatile i{8 * size} {value}, {target}, align {size}")
        address, data = address + size, data[size:]
    return stores


def expand_marks(text: str, build: Build) -> str:
    """Every work item runs every mark. At a place, all have finished what came before, and none
    goes on before the others have come."""

    def expand(digits: str, _: str) -> list[str]:
        build.kept.add(number := int(digits))
        mark = build.marks[number]
        if isinstance(mark, Place):
            # IGC's SimplifyCFG would merge stores of two branches that differ in one operand only.
            store = _stores(build.base + 8 * number % FIRST_HOME, struct.pack("<Q", number))
            return [_BARRIER, *store, _BARRIER]
        return [_BARRIER, *(line for store in mark.stores().items() for line in _stores(*store))]

    # Triton cannot inline a function with several returns into a loop or a conditional expression.
    text = _CALLEE.sub(r"\1 alwaysinline convergent", text)
    text = ir_text.replace_calls(text, SYMBOL, expand)
    if not re.search(rf"^declare .*{_BARRIER_NAME}\(", text, re.MULTILINE):
        text += f"\ndeclare spir_func void {_BARRIER_NAME}(i32) convergent\n"
    return text


def add_description(module: bytes, description: dict[str, Any]) -> bytes:
    """As strings that nothing refers to. IGC ignores them, but its dumps have the module."""
    header = list(struct.unpack_from(f"<{_HEADER_WORDS}I", module))
    start = end = 4 * _HEADER_WORDS
    while (first := struct.unpack_from("<HH", module, end))[0] in _BEFORE_STRINGS:
        end += 4 * first[1]
    text, strings = json.dumps(description, separators=(",", ":")).encode(), b""
    for at in range(0, len(text), _CHUNK):
        literal = PREFIX + text[at : at + _CHUNK]
        literal += bytes(4 - len(literal) % 4)
        strings += struct.pack("<HHI", _OP_STRING, 2 + len(literal) // 4, header[_BOUND]) + literal
        header[_BOUND] += 1
    return struct.pack(f"<{_HEADER_WORDS}I", *header) + module[start:end] + strings + module[end:]
