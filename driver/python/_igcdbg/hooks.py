"""Runs our code after the program imports a library, and keeps our failures from the program."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


class Contained:
    """`with Contained():` swallows an error of ours, unless IGCDBG_PYTHON is `strict`."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        return isinstance(error, Exception) and os.environ.get("IGCDBG_PYTHON") != "strict"


def _install(adapter: str) -> None:
    with Contained():
        __import__(adapter)
        sys.modules[adapter].install()


class _Loader:
    """Stands in for a library's loader until the library runs, which then sees the real one."""

    def __init__(self, loader: "Any", finder: "_Finder") -> None:
        self._loader = loader
        self._finder = finder

    def __getattr__(self, name: str) -> "Any":
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: "Any") -> None:
        name = module.__spec__.name
        module.__spec__.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        for adapter in self._finder.waiting.pop(name, []):
            _install(adapter)


class _Finder:
    """Finds nothing itself: it asks the finders after it, and wraps the loader that they give."""

    def __init__(self) -> None:
        self.waiting: dict[str, list[str]] = {}

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in self.waiting or self not in sys.meta_path:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec.loader, self)
                return spec
        return None


_finder = _Finder()


def adapt_after_import(library: str, adapter: str) -> None:
    """Imports the module `adapter` and calls its `install()`, once `library` has been imported."""
    if library in sys.modules:
        _install(adapter)
        return
    _finder.waiting.setdefault(library, []).append(adapter)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
