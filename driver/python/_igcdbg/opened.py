"""Lists the files that the program opens for reading, since its OpenCL C may be in one of them.

The device reads `paths` when it builds a program: see driver/host/interpreter.c.
"""

import os
import sys

LIMIT = 512
SOURCE_SUFFIXES = (".cl", ".ocl", ".clh", ".c", ".h", ".inc")

# By absolute path, least recent first: how many files had been opened when that one last was.
paths: "dict[str, int]" = {}
_count = 0


def _note(path: str) -> None:
    global _count
    _count += 1
    paths.pop(path, None)
    paths[path] = _count
    if len(paths) > LIMIT:
        # A program may read any number of data files between reading its source and building it.
        known = list(paths)
        others = [old for old in known if not old.endswith(SOURCE_SUFFIXES)]
        for old in (others if len(others) > LIMIT // 2 else known)[: LIMIT // 2]:
            paths.pop(old, None)


def _audit(event: str, arguments: "tuple[object, ...]") -> None:
    if event != "open":
        return
    # An exception here would be that of the program's open().
    try:
        path, _, flags = arguments
        is_read = isinstance(flags, int) and not flags & os.O_WRONLY
        if is_read and isinstance(path, (str, bytes, os.PathLike)):
            name = os.fsdecode(path)
            if not name.endswith(".pyc"):
                _note(name if name.startswith("/") else f"{os.getcwd()}/{name}")
    except Exception:
        return


def install() -> None:
    sys.addaudithook(_audit)
