"""The functions of `torch.xpu`, for one GPU on which each launch has ended when it returns."""

from __future__ import annotations

import contextlib
import time
from types import SimpleNamespace
from typing import Any

import torch

from . import pytorch


class Event:
    def __init__(self, *_: Any, **__: Any) -> None:
        self.record()

    def record(self, stream: Any = None) -> None:
        self.time = time.perf_counter()

    def elapsed_time(self, end: Event) -> float:
        return 1000 * (end.time - self.time)

    def query(self) -> bool:
        return True

    def wait(self, stream: Any = None) -> None:
        pass

    synchronize = wait


class Stream(contextlib.nullcontext):
    device = torch.device("xpu", 0)
    sycl_queue = 0

    def __init__(self, *_: Any, **__: Any) -> None:
        super().__init__(self)

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    def query(self) -> bool:
        return True

    def synchronize(self, other: Any = None) -> None:
        pass

    wait_event = wait_stream = synchronize


def _on_device(device: Any) -> Any:
    pytorch.check_index(device)
    return contextlib.nullcontext()


def _answer(value: Any) -> Any:
    return lambda *_, **__: value


def install() -> None:
    about = pytorch.capabilities
    functions = {
        "is_available": _answer(True),
        "is_bf16_supported": _answer(True),
        "device_count": _answer(1),
        "current_device": _answer(0),
        "set_device": lambda device: pytorch.check_index(device),
        "device": _on_device,
        "device_of": _answer(contextlib.nullcontext()),
        "get_device_name": lambda device=None: about()["name"],
        "get_device_capability": lambda device=None: about(),
        "get_device_properties": lambda device=None: SimpleNamespace(**about()),
        "mem_get_info": lambda device=None: (about()["total_memory"],) * 2,
        "Event": Event,
        "Stream": Stream,
        "current_stream": _answer(Stream()),
        "stream": _answer(contextlib.nullcontext()),
        # The tensors take their random numbers from the CPU's generator.
        "manual_seed": torch.default_generator.manual_seed,
        "manual_seed_all": torch.default_generator.manual_seed,
        "initial_seed": torch.default_generator.initial_seed,
        "get_rng_state": lambda device=None: torch.get_rng_state(),
        "set_rng_state": lambda state, device=None: torch.set_rng_state(state),
    }
    for name in "init", "synchronize", "set_stream", "empty_cache", "reset_peak_memory_stats":
        functions[name] = _answer(None)
    for name in "allocated", "reserved":
        functions[f"memory_{name}"] = functions[f"max_memory_{name}"] = _answer(0)
    vars(torch.xpu).update(functions)
    torch.Tensor.record_stream = _answer(None)
    if hasattr(torch, "accelerator"):
        shared = "is_available", "device_count", "synchronize", "current_stream", "set_stream"
        vars(torch.accelerator).update(
            {name: functions[name] for name in shared},
            current_accelerator=_answer(torch.device("xpu")),
            current_device_index=functions["current_device"],
            set_device_index=functions["set_device"],
        )
