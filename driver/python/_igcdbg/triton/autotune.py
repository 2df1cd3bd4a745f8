"""Takes the timing out of the autotuner, since the emulator's times would choose at random.

Triton still prunes the configurations, and asks for the time of each. The chosen one gets 0 and
the others infinity. By default that is the first that compiles and fits, and nothing is run here.
With "each" all are run too, and with "all" their results are compared with the first's.
"""

from __future__ import annotations

import math
import os
from typing import Any

import triton
from triton.compiler.errors import CompileTimeAssertionFailure

from ..wrapping import wrap
from . import outcomes, say, say_once, versions

VARIABLE = "IGCDBG_TRITON_CONFIG"


def _setting() -> str:
    setting = os.environ.get(VARIABLE, "")
    if setting not in ("", "all", "each") and not (setting.isdecimal() and int(setting) > 0):
        raise ValueError(f"{VARIABLE} is '{setting}'; it must be all, each, or a number from 1")
    return setting


class Tuning:
    """The choice for one call of one kernel."""

    def __init__(self, tuner: Any, arguments: Any, keywords: dict[str, Any]) -> None:
        self.tuner, self.arguments, self.keywords = tuner, arguments, keywords
        self.name = tuner.base_fn.__name__
        self.chosen: Any = None
        self.chosen_results: dict[str, Any] = {}
        self.disagreements: list[str] = []

    def title(self, config: Any) -> str:
        """Pruning may make configurations of its own, and those have no number."""
        known = [each is config for each in self.tuner.configs]
        number = f" {known.index(True) + 1} of {len(known)}" if any(known) else ""
        return f"configuration{number} ({_describe(config)})"

    def find_obstacle(self, config: Any) -> str | None:
        """Why the autotuner would pass over a configuration."""
        try:
            options = {**self.keywords, **config.all_kwargs(), "warmup": True}
            self.tuner.fn.run(*self.arguments, **options)._init_handles()
        except triton.OutOfResources as error:
            return f"it needs too much {error.name}"
        except CompileTimeAssertionFailure:
            return "it fails a static_assert"
        return None

    def reorder(self, configs: list[Any]) -> list[Any]:
        """Puts the one that the user has asked for first, if this kernel has that many."""
        number = int(_setting()) if _setting().isdecimal() else 0
        wanted = self.tuner.configs[number - 1 : number]
        if wanted and not any(config == wanted[0] for config in configs):
            say_once(f"{self.name} prunes {self.title(wanted[0])}")
            return configs
        return wanted + configs if wanted else configs

    def consider(self, config: Any) -> None:
        if _setting() in ("all", "each"):
            self.check(config)
        elif self.chosen is None and not self.find_obstacle(config):
            self.chosen = config
            if _setting() or not vars(self.tuner).get("_igcdbg_has_told"):
                self.tuner._igcdbg_has_told = True
                say_once(
                    f"{self.name} is not autotuned: it runs with {self.title(config)}; "
                    "'igcdbg run --all-configs' checks them all"
                )

    def check(self, config: Any) -> None:
        obstacle = self.find_obstacle(config)
        if obstacle:
            say(f"{self.name}: leaving out {self.title(config)}, since {obstacle}")
            return
        say(f"{self.name}: checking {self.title(config)}")
        results = self.try_out(config)
        if self.chosen is None:
            self.chosen, self.chosen_results = config, results
            for name in self.differences(self.try_out(config, times=2)):
                say_once(
                    f"{self.name}: a second run changes '{name}' again, and on a GPU the autotuner "
                    "makes many; name it in restore_value or reset_to_zero"
                )
        elif _setting() == "all":
            for difference in self.differences(results).values():
                self.disagreements.append(f"with {self.title(config)}: {difference}")

    def differences(self, results: dict[str, Any]) -> dict[str, str]:
        """From the chosen configuration's, by the name of the tensor."""
        chosen = self.chosen_results
        found = {name: outcomes.compare(name, results[name], chosen[name]) for name in results}
        return {name: difference for name, difference in found.items() if difference}

    def finish(self) -> None:
        if self.disagreements:
            raise AssertionError(
                f"{self.name} does not always give what it gives with {self.title(self.chosen)}\n"
                + "".join(f"  {line}\n" for line in self.disagreements)
                + f"If that is meant, set {VARIABLE}=each in place of --all-configs."
            )

    def try_out(self, config: Any, times: int = 1) -> dict[str, Any]:
        """Runs it with the autotuner's hooks, and then puts the tensors back as they were."""
        options = {**self.keywords, **config.all_kwargs(), "warmup": False}
        named = {**self.tuner.nargs, **options}
        with outcomes.undone(named):
            for _ in range(times):
                if config.pre_hook:
                    config.pre_hook(named)
                self.tuner.pre_hook(named)
                self.tuner.fn.run(*self.arguments, **options)
                results = outcomes.copy_values(named)
                self.tuner.post_hook(named, exception=None)
        return results


def _describe(config: Any) -> str:
    settings = {**config.kwargs, "num_warps": config.num_warps, "num_stages": config.num_stages}
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def _run(run: Any, tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
    if not versions.is_emulating():
        return run(tuner, *arguments, **keywords)
    versions.forget_timings(tuner)
    tuning = tuner._igcdbg_tuning = Tuning(tuner, arguments, keywords)
    try:
        kernel = run(tuner, *arguments, **keywords)
    finally:
        tuner._igcdbg_tuning = None
    tuning.finish()
    return kernel


def _prune(prune: Any, tuner: Any, keywords: dict[str, Any]) -> Any:
    tuning = vars(tuner).get("_igcdbg_tuning")
    configs = prune(tuner, keywords)
    return tuning.reorder(list(configs)) if tuning else configs


def _bench(bench: Any, tuner: Any, /, *arguments: Any, config: Any, **keywords: Any) -> Any:
    tuning = vars(tuner).get("_igcdbg_tuning")
    if not tuning:
        return bench(tuner, *arguments, config=config, **keywords)
    tuning.consider(config)
    return [0.0 if config is tuning.chosen else math.inf] * 3


def install() -> None:
    wrap(triton.runtime.Autotuner, "run", _run)
    wrap(triton.runtime.Autotuner, "_bench", _bench)
    wrap(triton.runtime.Autotuner, "prune_configs", _prune)
