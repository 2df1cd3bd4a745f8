"""Makes the marked build of each kernel, in which a debugger can show whole tensors.

docs/triton-debugging.md says how it works. dwarf/marked/ reads the result.
"""

from __future__ import annotations

import functools
from typing import Any

import triton.compiler

from ...wrapping import wrap
from .. import has_intel_backend, is_interpreted, say_once, versions
from ..device import device
from . import front_end, lowering
from .build import HOMES_SIZE, Build, TooLarge
from .front_end import compiling

SLOW_BUILD_BYTES = 2 << 20


@functools.lru_cache(maxsize=None)
def _homes() -> int:
    """All kernels share them, since a debugger runs one program instance at a time."""
    return device().allocate(HOMES_SIZE)


def _hash(own_hash: Any, backend: Any) -> str:
    return f"{own_hash(backend)}{f'-marked-{compiling.build.base}' if compiling.build else ''}"


def _add_stages(add_stages: Any, backend: Any, stages: Any, *rest: Any, **options: Any) -> None:
    add_stages(backend, stages, *rest, **options)
    build, make_llir, make_spv = compiling.build, stages["llir"], stages["spv"]
    if not build:
        return
    description: dict[str, Any] = {}

    def llir(module: Any, metadata: dict[str, Any]) -> str:
        if build.stored_bytes > SLOW_BUILD_BYTES:
            say_once(
                "a kernel has many large blocks, so its first build for the debugger may take "
                "minutes; smaller blocks are quicker, and --optimized does without variables"
            )
        text, described = lowering.expand_marks(make_llir(module, metadata), build)
        description.update(described)
        if metadata["shared"] > device().local_size:
            raise TooLarge("storing its variables takes more local memory than the GPU has")
        return text

    stages["llir"] = llir
    stages["spv"] = lambda *inputs: lowering.add_description(make_spv(*inputs), description)


def _root_cause(error: BaseException) -> str:
    """Triton wraps an error once for each call, and quotes the source before its message."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return f"{type(error).__name__}: {getattr(error, 'error_message', error)}"


def _compile(own_compile: Any, source: Any, *arguments: Any, **options: Any) -> Any:
    """An error in the user's kernel is raised by the plain build, so it reads as it always does."""
    if not isinstance(source, triton.compiler.ASTSource) or not versions.is_emulating():
        return own_compile(source, *arguments, **options)
    try:
        compiling.build = Build(_homes())
        return own_compile(source, *arguments, **options)
    except Exception as error:
        cause = _root_cause(error)
    finally:
        compiling.build = None
    kernel = own_compile(source, *arguments, **options)
    say_once(f"{source.name} has lines but no variables, as its marked build has failed: {cause}")
    return kernel


def install() -> None:
    if is_interpreted() or not has_intel_backend():
        return
    front_end.install()
    wrap(versions.backend_class(), "hash", _hash)
    wrap(versions.backend_class(), "add_stages", _add_stages)
    wrap(triton.compiler, "compile", _compile)
    vars(triton)["compile"] = triton.compiler.compile
