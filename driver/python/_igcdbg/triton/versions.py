"""All that differs between Triton's versions.

Only the releases in RUN have run kernels here. The rest follows the source of Intel's tags from
v3.4.0b1 to v3.7.2, and of its main branch at 3.8.
"""

from __future__ import annotations

import functools
import os
import re
import sys
from types import SimpleNamespace
from typing import Any, Callable, Iterator

import triton
from triton.backends import backends
from triton.runtime.jit import JITFunction

from ..wrapping import wrap
from . import say_once

RUN = ("3.3.0b1",)
OLDEST, NEWEST_READ = (3, 3), (3, 8)
VERSION = tuple(int(number) for number in re.findall(r"\d+", triton.__version__)[:2])


def check() -> None:
    """Says what is known of this version, unless it has been run."""
    if triton.__version__ in RUN:
        return
    tested = f"igcdbg has been run only with triton-xpu {', '.join(RUN)}"
    if VERSION < OLDEST:
        raise RuntimeError(f"Triton {triton.__version__} is too old; {tested}")
    known = "follows its source" if VERSION <= NEWEST_READ else "assumes that it is like 3.8"
    say_once(f"Triton {triton.__version__} is untested: {tested}, and for this one {known}")


# ---- Compiling ----


def backend_class() -> Any:
    return backends["intel"].compiler


def skip_architecture_parser() -> None:
    """The backend builds C++ against SYCL only to name the GPU, and then asks whatever `ocloc` is
    in PATH about it. With no name it believes the target. Until 3.4 its module is loaded by path,
    and is not in `sys.modules`."""
    parser = SimpleNamespace(parse_device_arch=lambda _: "")
    backend_class().__init__.__globals__["compile_module_from_src"] = lambda *_, **__: parser


def target_features(gpu: str, has_matrix: bool, has_block_io: bool) -> dict[str, Any]:
    features: dict[str, Any] = {"has_subgroup_matrix_multiply_accumulate": has_matrix}
    if VERSION < (3, 7):
        features.update(has_subgroup_2d_block_io=has_block_io, has_bfloat16_conversions=has_matrix)
    else:
        features.update(has_2d_block_io=has_block_io, has_bfloat16_conversion=has_matrix, arch=gpu)
        # With no driver's version, Triton keeps to the SPIR-V that Intel's LTS driver takes.
        features.update({"__intel_already_queried_extensions__": True, "core_clock_rate": 0})
    return features


def cache_key_owner() -> Any:
    """The class whose `cache_key` stands for a function, and goes into that of its callers."""
    return next(owner for owner in JITFunction.__mro__ if "cache_key" in vars(owner))


def replace_cache(get_manager: Any, installation_key: Any) -> None:
    compiler: Any = sys.modules["triton.compiler.compiler"]
    compiler.get_cache_manager = get_manager
    owner: Any = compiler if VERSION < (3, 5) else sys.modules["triton.runtime.cache"]
    wrap(owner, "triton_key", installation_key)


def wrap_stage(name: str, wrapper: Any) -> None:
    """The wrapper gets that stage of a build, the result of the one before, and the metadata."""

    def add_stages(own: Any, backend: Any, stages: Any, *rest: Any, **more: Any) -> None:
        own(backend, stages, *rest, **more)
        stages[name] = functools.partial(wrapper, stages[name])

    wrap(backend_class(), "add_stages", add_stages)


def extend_build_key(get_part: Callable[[], str]) -> None:
    """Keeps builds that differ in that text apart in the cache."""
    wrap(backend_class(), "hash", lambda own, backend: own(backend) + get_part())


def keeps_every_call() -> bool:
    """Whether its LLVM IR has the whole chain of calls to an inlined function."""
    return VERSION >= (3, 6)


def forget_timings(autotuner: Any) -> None:
    """From 3.4 they can be kept in the user's cache."""
    autotuner.cache_results = False


# ---- Loading ----


def wants_more_registers(spilled: int) -> bool:
    """Whether Triton would build again with 256 registers. 3.3 does, but drops that build."""
    return VERSION >= (3, 4) and spilled > (1000 if VERSION < (3, 8) else 0)


def loaded(kernel: Any, registers: int, spilled: int, max_group_size: int) -> tuple[Any, ...]:
    """What `load_binary` returns. Its first four parameters have never changed."""
    return (kernel, kernel, registers, spilled, max_group_size)[: 4 if VERSION < (3, 4) else 5]


# ---- Launching ----


def scratch_count() -> int:
    """How many null pointers follow the arguments: for global scratch memory, and the profiler."""
    return (VERSION >= (3, 5)) + (VERSION >= (3, 6))


def descriptor_makers() -> list[tuple[Any, str]]:
    """The class and name of each function that makes a TensorDescriptor from a tensor."""
    if VERSION < (3, 5):
        return []
    from triton.tools.tensor_descriptor import TensorDescriptor

    return [(TensorDescriptor, "__init__"), (TensorDescriptor, "from_tensor")]


def descriptor_parts(name: str, kind: str, value: Any) -> Iterator[tuple[str, str, Any]]:
    """The name, type and value of each argument that a TensorDescriptor from the host becomes."""

    def numbers(field: str, number_kind: str) -> Iterator[tuple[str, str, Any]]:
        for axis, number in enumerate(getattr(value, field)):
            yield f"{name}.{field}[{axis}]", number_kind, number

    yield name, "*" + re.split(r"[<\[]", kind)[1], value.base
    yield from numbers("shape", "i64")
    yield from numbers("strides", "i64")
    if hasattr(value, "padding"):
        yield f"{name}.padding", "i1", value.padding == "nan"
    if hasattr(value, "round_f32_to_tf32"):
        yield f"{name}.round_f32_to_tf32", "i1", value.round_f32_to_tf32
    yield from numbers("shape", "i32")
    yield from numbers("strides", "i64")


def is_another_backend_chosen() -> bool:
    return os.environ.get("TRITON_DEFAULT_BACKEND", "") not in ("", "intel")


def is_emulating() -> bool:
    """Whether the launches come to igcdbg, and do not go to another maker's GPU."""
    return bool(backends["intel"].driver.is_active())
