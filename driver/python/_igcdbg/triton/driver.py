"""What Triton asks of a GPU's driver, answered for the emulated one."""

from __future__ import annotations

import dataclasses
import sys
from typing import Any

import triton
from triton.backends import backends
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase

from ..wrapping import wrap
from . import (
    addresses,
    arrays,
    autotune,
    benchmarks,
    builtin_lines,
    cache,
    call_chains,
    pytorch,
    unmasked_loads,
    versions,
)
from .device import Kernel, device
from .launcher import Launcher

LARGE_REGISTERS = "-cl-intel-256-GRF-per-thread"

# Whether a GPU has dpas with bf16, and 2-D block messages, as IGC 2's ocloc lists its extensions.
FEATURES = {"pvc": (True, True), "bmg": (True, True), "dg2": (True, False), "tgllp": (False, False)}


class Utilities:
    def get_device_properties(self, index: int = 0) -> dict[str, Any]:
        gpu = device()
        return {
            "max_shared_mem": gpu.local_size,
            "multiprocessor_count": 1,
            "sm_clock_rate": gpu.clock_mhz,
            "mem_clock_rate": gpu.clock_mhz,
            "mem_bus_width": 64,
            "max_work_group_size": gpu.max_group_size,
            "sub_group_sizes": tuple(gpu.sub_group_sizes),
        }

    def load_binary(self, name: str, spirv: bytes, _: int, options: str, *rest: Any) -> Any:
        kernel = Kernel(name, spirv, options)
        if "GRF" not in options and versions.wants_more_registers(kernel.spilled):
            options += f" {LARGE_REGISTERS}"
            kernel = Kernel(name, spirv, options)
        registers = 256 if LARGE_REGISTERS in options else 128 if "128-GRF" in options else 0
        return versions.loaded(kernel, registers, kernel.spilled, kernel.max_group_size)

    def unload_module(self, kernel: Kernel) -> None:
        """A kernel is released with the last reference to it."""

    def get_current_device(self) -> int:
        return 0

    def wait(self) -> None:
        """A launch has ended by the time it returns."""


class Driver(DriverBase):
    launcher_cls = Launcher
    utils = Utilities()

    def __init__(self) -> None:
        versions.check()
        pytorch.offer_xpu()

    @classmethod
    def is_active(cls) -> bool:
        """A GPU of another maker's is left to its own driver."""
        others = [backend.driver for backend in backends.values() if backend.driver is not cls]
        return not versions.is_another_backend_chosen() and not any(
            other.is_active() for other in others
        )

    def get_current_target(self) -> GPUTarget:
        gpu = device()
        if gpu.gpu not in FEATURES:
            raise RuntimeError(
                f"Triton does not support the GPU {gpu.gpu}; give igcdbg's --device one of "
                + ", ".join(FEATURES)
            )
        features = versions.target_features(gpu.gpu, *FEATURES[gpu.gpu])
        return GPUTarget("xpu", {**pytorch.capabilities(), **features}, 32)

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, index: int) -> None:
        pytorch.check_index(index)

    def get_current_stream(self, index: int = 0) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        return self._torch().device("xpu", 0)

    def get_device_interface(self) -> Any:
        return self._torch().xpu

    def get_benchmarker(self) -> Any:
        return triton.testing.do_bench

    def get_empty_cache_for_benchmark(self) -> Any:
        return self._torch().empty(0, device="xpu")

    def clear_cache(self, tensor: Any) -> None:
        """The emulator has none."""

    def map_python_to_cpp_type(self, kind: str) -> str:
        return str(sys.modules["triton.backends.intel.driver"].ty_to_cpp(kind))

    @staticmethod
    def _torch() -> Any:
        torch = __import__("torch")
        pytorch.offer_xpu()
        return torch


def _as_spirv(parse_options: Any, backend: Any, options: Any) -> Any:
    """Triton would make native code for one GPU, with whatever compiler is in PATH."""
    parsed = parse_options(backend, options)
    if getattr(parsed, "generate_native_code", False):
        parsed.generate_native_code = False
    return parsed


def _note_conversions(make_llir: Any, module: Any, metadata: dict[str, Any]) -> Any:
    metadata["converts_pointers"] = addresses.is_converting(str(module))
    return make_llir(module, metadata)


def _define(init: Any, /, *arguments: Any, **keywords: Any) -> None:
    """If PyTorch imported Triton first, a kernel is the first sign that the program wants it."""
    pytorch.install()
    init(*arguments, **keywords)


def install() -> None:
    backends["intel"] = dataclasses.replace(backends["intel"], driver=Driver)
    versions.skip_architecture_parser()
    wrap(versions.backend_class(), "parse_options", _as_spirv)
    versions.wrap_stage("llir", _note_conversions)
    wrap(triton.JITFunction, "__init__", _define)
    for part in arrays, autotune, benchmarks, cache, call_chains, unmasked_loads, builtin_lines:
        part.install()
    pytorch.install()
