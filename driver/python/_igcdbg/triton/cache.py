"""Keeps what Triton compiles in igcdbg's own cache, so that the user's is neither read nor written.

An entry is a folder with one file for each stage, and an index that has their checksums.
"""

from __future__ import annotations

import contextlib
import functools
import glob
import hashlib
import inspect
import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any

import triton
from triton.runtime.cache import get_cache_manager

from . import say, versions
from .device import device

INDEX = "index"


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _write(path: Path, data: bytes) -> None:
    """Replaces the file whole, or leaves it as it was."""
    temporary = None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            temporary = file.name
            file.write(data)
        os.replace(temporary, path)
    except BaseException as error:
        if temporary:
            with contextlib.suppress(OSError):
                os.unlink(temporary)
        if isinstance(error, OSError):
            error.filename = str(path)
        raise


class Entry:
    """Has the methods of Triton's CacheManager."""

    def __init__(self, key: str) -> None:
        key = f"triton-{key}"
        self._in_session = f"{os.environ['IGCDBG_SESSION']}/{key}"
        self.cache_dir = device().cache_path(key) or self._in_session
        self._folder = Path(self.cache_dir)

    def get_file(self, name: str) -> str | None:
        return str(self._folder / name) if (self._folder / name).exists() else None

    def put(self, data: Any, name: str, binary: bool = True) -> str:
        try:
            _write(self._folder / name, data if isinstance(data, bytes) else str(data).encode())
        except OSError as error:
            if self.cache_dir == self._in_session:
                raise
            say(f"cannot write {error.filename}: {error.strerror}; the kernel is not cached")
            # The stages in the cache get no index, so no later run takes them.
            self.cache_dir = self._in_session
            self._folder = Path(self.cache_dir)
            return self.put(data, name)
        return str(self._folder / name)

    def get_group(self, name: str) -> dict[str, str] | None:
        try:
            index = json.loads((self._folder / INDEX).read_bytes())
            if all(_checksum(self._folder / file) == known for file, known in index.items()):
                os.utime(self._folder)
                return {file: str(self._folder / file) for file in index}
        except (OSError, ValueError):
            pass
        return None

    def put_group(self, name: str, group: dict[str, str]) -> str:
        return self.put(json.dumps({file: _checksum(Path(group[file])) for file in group}), INDEX)


@functools.lru_cache(maxsize=None)
def _installation_key() -> str:
    """Triton hashes the 400 MB of its compiler on each run. Sizes and times tell as much."""
    files = glob.glob(f"{glob.escape(triton.__path__[0])}/_C/libtriton*")
    for root in triton.__path__[0], os.path.dirname(__file__):
        files += glob.glob(f"{glob.escape(root)}/**/*.py", recursive=True)
    stamps = [(file, os.stat(file).st_size, os.stat(file).st_mtime_ns) for file in sorted(files)]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()


def _rest_of_key(function: Any) -> str:
    """Triton's key leaves out the file and the number of lines that decorators take, so a copy of
    a script would be shown as the original. It also leaves out the values of global constants."""
    try:
        line_count = len(inspect.getsourcelines(function.fn)[0])
    except OSError:
        line_count = 0
    constants = [(name, used[0]) for (name, _), used in function.used_global_vals.items()]
    facts = os.path.abspath(function.fn.__code__.co_filename), line_count, constants
    return hashlib.sha256(re.sub(" at 0x[0-9a-f]+", "", ascii(facts)).encode()).hexdigest()[:16]


def install() -> None:
    owner = versions.cache_key_owner()
    own_key = owner.cache_key.fget

    def cache_key(function: Any) -> str:
        key: str = own_key(function)
        if "_igcdbg_key" not in vars(function):
            function._igcdbg_key = _rest_of_key(function) if versions.is_emulating() else ""
        return key + str(function._igcdbg_key)

    owner.cache_key = property(cache_key)
    versions.replace_cache(
        lambda key: Entry(key) if versions.is_emulating() else get_cache_manager(key),
        lambda own: _installation_key() if versions.is_emulating() else own(),
    )
