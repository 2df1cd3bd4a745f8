"""The cache of compiled programs: a second run skips the compiler, and never gets stale code."""

import os
import shutil
from pathlib import Path

import pytest
from tools import OPENCL_PYTHON, igcdbg, run

SCRIPT = """\
import sys, numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue, buffer, out = cl.CommandQueue(context), cl.Buffer(context, 0, 4), np.zeros(1, np.int32)
source = sys.argv[1] + "\\nkernel void k(global int *a) { *a = VALUE; }"
cl.Program(context, source).build(sys.argv[2]).k(queue, (1,), None, buffer)
cl.enqueue_copy(queue, out, buffer)
print(out[0])
"""


class Workshop:
    """Runs a program whose source is in no file, with a compiler that counts its runs."""

    def __init__(self, folder):
        self.folder, self.cache, self.compiler = folder, folder / "cache", folder / "ocloc"
        self.compiler.write_text(f'#!/bin/sh\necho >>"{folder}/runs"\nexec ocloc "$@"\n')
        self.compiler.chmod(0o755)
        (folder / "script.py").write_text(SCRIPT)

    def run(self, preamble="#define VALUE 7", options="", flags=(), **env):
        """Returns the kernel's result, and whether it had to be compiled."""
        env = {"IGCDBG_OCLOC": self.compiler, "IGCDBG_CACHE_DIR": self.cache, **env}
        runs = self.folder / "runs"
        runs.unlink(missing_ok=True)
        command = ["run", *flags, OPENCL_PYTHON, "script.py", preamble, options]
        finished = igcdbg(*command, env=env, cwd=self.folder)
        assert (finished.returncode, finished.stderr) == (0, "")
        return int(finished.stdout), runs.exists()

    def entries(self):
        return [path for path in self.cache.glob("*/*") if path.is_file()]


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_second_run_skips_the_compiler_and_has_the_same_dumps(shop):
    assert shop.run(flags=["--dump-dir", "first"]) == (7, True)
    assert shop.run(flags=["--dump-dir", "second"]) == (7, False)
    dumps = files_in(shop.folder / "second" / "build-001")
    assert dumps == files_in(shop.folder / "first" / "build-001")
    assert {".asm", ".dbg", ".elf"} <= {Path(name).suffix for name in dumps}


def test_options_settings_and_the_compiler_count(shop):
    assert shop.run("", "-DVALUE=1") == (1, True)
    assert shop.run("", "-DVALUE=2") == (2, True)
    assert shop.run("", "-DVALUE=2", IGC_ForceOCLSIMDWidth=16) == (2, True)
    shop.compiler.write_text(shop.compiler.read_text() + "\n")
    assert shop.run("", "-DVALUE=2") == (2, True)


def test_a_changed_library_of_the_compiler_counts(shop):
    library = run("gcc", "-print-file-name=libz.so.1").stdout.strip()
    copy = shutil.copy(library, shop.folder)
    assert shop.run(LD_LIBRARY_PATH=shop.folder) == (7, True)
    assert shop.run(LD_LIBRARY_PATH=shop.folder) == (7, False)
    os.utime(copy, (0, 0))
    assert shop.run(LD_LIBRARY_PATH=shop.folder) == (7, True)


def test_headers_count_at_any_depth(shop):
    for name in ("first", "second"):
        (shop.folder / name).mkdir()
    (shop.folder / "second" / "outer.h").write_text("# inc\\\r\nlude <inner.h>\r\n")
    arguments = '#include "outer.h"', "-I first -Isecond"
    for value, folder in enumerate(["second", "second", "first"]):
        (shop.folder / folder / "inner.h").write_text(f"#define VALUE {value}")
        assert shop.run(*arguments) == (value, True)
    assert shop.run(*arguments) == (2, False)


def test_a_header_that_a_macro_names_is_never_stale(shop):
    for value in (1, 2):
        (shop.folder / "value.h").write_text(f"#define VALUE {value}")
        assert shop.run('#define NAME "value.h"\n#include NAME', "-I.") == (value, True)


def test_a_damaged_entry_is_replaced(shop):
    shop.run()
    (entry,) = shop.entries()
    damaged = bytearray(entry.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    entry.write_bytes(damaged)
    assert [shop.run(), shop.run()] == [(7, True), (7, False)]


def test_a_folder_that_others_can_write_is_not_used(shop):
    shop.run()
    shop.entries()[0].parent.chmod(0o777)
    assert shop.run() == (7, True)


def test_it_can_be_turned_off(shop):
    assert shop.run(IGCDBG_CACHE_MIB=0) == (7, True)
    assert not shop.cache.exists()


def test_only_old_entries_make_room(shop):
    folder = shop.cache / "programs-1"
    folder.mkdir(0o700, parents=True)
    old, foreign = folder / ("0" * 64), folder / "notes.txt"
    for path in (old, foreign):
        path.write_bytes(bytes(1 << 20))
        os.utime(path, (0, 0))
    shop.run(IGCDBG_CACHE_MIB=1)
    assert not old.exists() and foreign.exists() and len(shop.entries()) == 2
