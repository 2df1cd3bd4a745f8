"""Puts the adapter into Numba's pipeline, for kernels and @dpjit functions alone."""

from __future__ import annotations

import copy
import os
from typing import Any

import dpctl
from numba.core import (
    cgutils,
    config,
    dispatcher,
    errors,
    inline_closurecall,
    interpreter,
    ir,
    lowering,
    types,
)
from numba.parfors.parfor import ParforFusionPass
from numba_dpex.core import config as dpex_config
from numba_dpex.core.parfors.parfor_pass import ParforPass
from numba_dpex.core.passes.passes import QualNameDisambiguationLowering
from numba_dpex.core.pipelines.dpjit_compiler import DpjitCompiler
from numba_dpex.core.pipelines.kernel_compiler import KernelCompiler
from numba_dpex.kernel_api_impl.spirv.codegen import SPIRVCodeLibrary

from .. import hooks
from ..wrapping import wrap
from . import is_users, parfors, reading, speed, statements
from .lowering import KeepingLower, kept_functions

# Whether each compilation in progress is adapted, innermost last. Numba compiles under one lock.
_adapted = [False]


def _is_unoptimised() -> bool:
    """The user's own settings win over the launcher's, and an optimiser would undo our work."""
    options = dpex_config.BUILD_KERNEL_OPTIONS.split()
    is_plain = config.OPT == 0 and dpex_config.DPEX_OPT == 0 and "-cl-opt-disable" in options
    return bool(is_plain and config.EXTEND_VARIABLE_LIFETIMES)


def _compile(original: Any, compiler: Any, *arguments: Any) -> Any:
    """If the adapted build fails, the function is compiled as Numba would, with Numba's errors."""

    def attempt(is_adapted: bool) -> Any:
        _adapted.append(is_adapted)
        try:
            return original(compiler, *arguments)
        finally:
            _adapted.pop()

    code = compiler.py_func.__code__
    is_wanted = is_users(code) or "_parfor_body_args" in compiler.targetoptions
    is_ours = compiler.pipeline_class in (KernelCompiler, DpjitCompiler)
    if not (is_wanted and is_ours and _is_unoptimised()):
        return attempt(False)
    try:
        return attempt(True)
    except errors.ForceLiteralArg:
        raise
    except Exception as error:
        failure = error
    result = attempt(False)
    with hooks.Contained():
        raise failure
    return result


def _interpret(original: Any, self: Any, bytecode: Any) -> Any:
    if not _adapted[-1] or isinstance(self, reading.NotingInterpreter):
        return original(self, bytecode)
    if not is_users(bytecode.func_id.code) or self.is_generator:
        return original(self, bytecode)
    return reading.NotingInterpreter(self.func_id).interpret(bytecode)


def _inline_closure(
    original: Any,
    func_ir: Any,
    scope: Any,
    block: Any,
    index: int,
    callee: Any,
    *rest: Any,
    **keywords: Any,
) -> Any:
    blocks, renamed = original(func_ir, scope, block, index, callee, *rest, **keywords)
    enter = next(blocks[min(blocks)].find_insts(statements.Enter), None)
    if enter and isinstance(callee, ir.Expr):
        enter.name = callee._kws.get("variable", enter.name)
    return blocks, renamed


def _remove_dead_code(original: Any, func_ir: Any, *rest: Any, **keywords: Any) -> Any:
    reading.release_unsupported(func_ir)
    return original(func_ir, *rest, **keywords)


def _find_parallel_loops(original: Any, self: Any, state: Any) -> Any:
    result = original(self, state)
    parfors.move_into_loops(state.func_ir, state.typemap)
    return result


def _keep_loops_apart(original: Any, self: Any) -> None:
    """Fused, two loops would be one kernel with two frames, and their lines would interleave."""
    if _adapted[-1]:
        self.options = copy.copy(self.options)
        self.options.fusion = False
    original(self)


def _skip_notes(original: Any, self: Any, inst: Any) -> None:
    if not isinstance(inst, statements.Note):
        original(self, inst)


def _inline_library(original: Any, self: Any) -> None:
    """Numba never inlines a function with debug information, but nobody steps into its own."""
    original(self)
    is_library = not is_users(self.func_ir.func_id.code) and "__dpex_" not in self.fndesc.qualname
    if isinstance(self.library, SPIRVCodeLibrary) and is_library and _is_unoptimised():
        self.function.attributes.difference_update(("noinline", "optnone"))
        self.function.attributes.add("alwaysinline")
        self.builder.__class__ = speed.ScalarBuilder


def _emulate_doubles(module: Any) -> None:
    """`a[i] * 2.0` is computed in float64 unless an optimiser narrows it, and IGC refuses that for
    a GPU that has none."""
    if not dpctl.select_default_device().has_aspect_fp64 and " double" in str(module):
        os.environ.setdefault("IGC_EnableDPEmulation", "1")


def _optimise(original: Any, self: Any) -> None:
    original(self)
    # Only once, when the kernel has all its callees: a second time would promote the homes too.
    functions = self.final_module.functions
    if _is_unoptimised() and any(each.name.endswith("dpex_kernel") for each in functions):
        speed.promote(self.final_module, kept_functions)
        _emulate_doubles(self.final_module)


def _make_lower(context: Any, library: Any, fndesc: Any, func_ir: Any, metadata: Any) -> Any:
    has_frame = any(any(block.find_insts(statements.Enter)) for block in func_ir.blocks.values())
    # A private array would not outlive a call that the user asked to have inlined.
    must_inline = fndesc.inline and isinstance(fndesc.restype, types.Array)
    is_kept = _adapted[-1] and has_frame and context.enable_debuginfo and not must_inline
    kind = KeepingLower if is_kept else lowering.Lower
    return kind(context, library, fndesc, func_ir, metadata=metadata)


def apply() -> None:
    statements.register()
    wrap(lowering.Lower, "lower_inst", _skip_notes)
    wrap(lowering.Lower, "pre_lower", _inline_library)
    wrap(SPIRVCodeLibrary, "_optimize_final_module", _optimise)
    wrap(cgutils, "do_boundscheck", speed.check_bounds)
    wrap(interpreter.Interpreter, "interpret", _interpret)
    wrap(inline_closurecall, "inline_closure_call", _inline_closure)
    wrap(inline_closurecall, "dead_code_elimination", _remove_dead_code)
    wrap(ParforPass, "run_pass", _find_parallel_loops)
    wrap(ParforFusionPass, "run", _keep_loops_apart)
    QualNameDisambiguationLowering.lowering_class = staticmethod(_make_lower)
    # The others do nothing without this one, so it comes last.
    wrap(dispatcher._FunctionCompiler, "_compile_core", _compile)
