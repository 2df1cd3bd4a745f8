"""Has Triton compile the marked build of a kernel, or else the plain one."""

from __future__ import annotations

import functools
from typing import Any

import triton.compiler

from ...wrapping import wrap
from .. import say_once, versions
from ..device import device
from . import front_end, lowering
from .build import HOMES_SIZE, Build, TooLarge
from .front_end import compiling

SLOW_BUILD_BYTES = 2 << 20


@functools.lru_cache(maxsize=None)
def _homes() -> int:
    """All kernels share them, since a debugger runs one program instance at a time."""
    return device().allocate(HOMES_SIZE)


def _make_llir(make_llir: Any, module: Any, metadata: dict[str, Any]) -> Any:
    if not (build := compiling.build):
        return make_llir(module, metadata)
    if build.stored_bytes > SLOW_BUILD_BYTES:
        say_once(
            "a kernel has many large blocks, so its first build for the debugger may take "
            "minutes; smaller blocks are quicker, and --optimized does without variables"
        )
    text = lowering.expand_marks(make_llir(module, metadata), build)
    if metadata["shared"] > device().local_size:
        raise TooLarge("storing its variables takes more local memory than the GPU has")
    return text


def _make_spv(make_spv: Any, llir: str, metadata: dict[str, Any]) -> Any:
    spirv, build = make_spv(llir, metadata), compiling.build
    return lowering.add_description(spirv, build.describe()) if build else spirv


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
    front_end.install()
    versions.wrap_stage("llir", _make_llir)
    versions.wrap_stage("spv", _make_spv)
    versions.extend_build_key(lambda: f"-marked-{compiling.build.base}" if compiling.build else "")
    wrap(triton.compiler, "compile", _compile)
    vars(triton)["compile"] = triton.compiler.compile
