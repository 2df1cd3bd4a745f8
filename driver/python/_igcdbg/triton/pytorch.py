"""Decides whether a program that has imported PyTorch gets the device "xpu".

One that never names Triton does not, even where PyTorch imports Triton for its own ends.
"""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any

from . import has_intel_backend, is_interpreted, say_once

_is_wanted = False


def check_index(index: Any) -> None:
    """Takes a number, a `torch.device`, its name, or None."""
    index = index.partition(":")[2] if isinstance(index, str) else getattr(index, "index", index)
    if index and int(index) > 0:
        raise RuntimeError(f"there is no device xpu:{index}; igcdbg emulates one GPU")


def capabilities() -> dict[str, Any]:
    """What `torch.xpu` tells of the GPU, which is also the target that Triton compiles for."""
    from .device import device

    gpu = device()
    return {
        "name": gpu.name,
        "platform_name": "igcdbg emulator",
        "type": "gpu",
        "vendor": "Intel(R) Corporation",
        "driver_version": "",
        "version": "",
        "architecture": 0,
        "total_memory": gpu.memory_size,
        "max_compute_units": gpu.compute_units,
        "gpu_eu_count": gpu.compute_units,
        "gpu_subslice_count": 1,
        "max_work_group_size": gpu.max_group_size,
        "max_num_sub_groups": gpu.max_group_size // gpu.sub_group_sizes[0],
        "sub_group_sizes": list(gpu.sub_group_sizes),
        "has_fp16": True,
        "has_fp64": gpu.has_double,
        "has_atomic64": True,
    }


def _is_triton_named() -> bool:
    """Whether the code that is importing has an import of Triton too, before this one or after."""
    frame: FrameType | None = sys._getframe()
    while frame:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        names = (name.partition(".")[0] for name in frame.f_code.co_names)
        if package not in ("torch", "triton", "_igcdbg") and "triton" in names:
            return True
        frame = frame.f_back
    return False


def offer_xpu() -> None:
    """From now on, or from the import of PyTorch."""
    global _is_wanted
    _is_wanted = True
    torch: Any = sys.modules.get("torch")
    # PyTorch may be in the middle of its own import. It defines `compile` near the end.
    if not hasattr(torch, "compile") or torch.cuda.device_count():
        return
    # The newest of what `xpu_tensors` wraps.
    if not hasattr(torch.library, "CustomOpDef"):
        say_once(f'PyTorch {torch.__version__} is too old to be given "xpu"; use CPU tensors')
    else:
        from . import xpu_tensors

        xpu_tensors.install()


def install() -> None:
    """Called after the import of either library, and for each kernel that is defined."""
    if (_is_wanted or _is_triton_named()) and not is_interpreted() and has_intel_backend():
        offer_xpu()
