"""Takes the timing out of the autotuner, since the emulator's times would choose at random.

Triton still prunes the configurations, and asks for the time of each. The chosen one gets 0 and
the others infinity. By default that is the first that compiles and fits, and nothing is run here.
"""

from __future__ import annotations

import math
import os
from typing import Any

import triton
from triton.compiler.errors import CompileTimeAssertionFailure

from ..wrapping import wrap
from . import say_once, versions

VARIABLE = "IGCDBG_TRITON_CONFIG"


def _setting() -> str:
    setting = os.environ.get(VARIABLE, "")
    if setting not in ("", "all") and not (setting.isdecimal() and int(setting) > 0):
        raise ValueError(f"{VARIABLE} is '{setting}'; it must be 'all', or a number from 1")
    return setting


class Tuning:
    """The choice for one key of one kernel."""

    def __init__(self, tuner: Any) -> None:
        self.tuner = tuner
        self.name = tuner.base_fn.__name__
        self.chosen: Any = None

    def number(self, config: Any) -> str:
        known = [each is config for each in self.tuner.configs]
        return f"{known.index(True) + 1} of {len(known)}" if any(known) else "from pruning"

    def fits(self, config: Any, arguments: Any, keywords: dict[str, Any]) -> bool:
        try:
            options = {**keywords, **config.all_kwargs(), "warmup": True}
            self.tuner.fn.run(*arguments, **options)._init_handles()
        except (triton.OutOfResources, CompileTimeAssertionFailure):
            return False
        return True

    def consider(self, config: Any, arguments: Any, keywords: dict[str, Any]) -> None:
        if self.chosen is None and self.fits(config, arguments, keywords):
            self.chosen = config
            say_once(
                f"{self.name} is not autotuned: it runs with configuration {self.number(config)} "
                f"({_describe(config)}); 'igcdbg run --all-configs' checks them all"
            )


def _describe(config: Any) -> str:
    settings = {**config.kwargs, "num_warps": config.num_warps, "num_stages": config.num_stages}
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def _run(run: Any, tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
    if versions.is_emulating():
        versions.forget_timings(tuner)
        tuner._igcdbg_tuning = Tuning(tuner)
    return run(tuner, *arguments, **keywords)


def _bench(bench: Any, tuner: Any, /, *arguments: Any, config: Any, **keywords: Any) -> Any:
    if not versions.is_emulating():
        return bench(tuner, *arguments, config=config, **keywords)
    tuning = tuner._igcdbg_tuning
    tuning.consider(config, arguments, keywords)
    return [0.0 if config is tuning.chosen else math.inf] * 3


def install() -> None:
    wrap(triton.runtime.Autotuner, "run", _run)
    wrap(triton.runtime.Autotuner, "_bench", _bench)
