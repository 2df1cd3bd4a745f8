"""The package that igcdbg puts into the user's Python leaves the program as it was."""

import shutil
import sys

from tools import BUILD, IGCDBG, NUMBA_PYTHON, igcdbg, run

STATE = """
import sys
print(sys.path, sorted(name for name in sys.modules if not name.startswith("_igcdbg")))
print(getattr(sys.modules.get("sitecustomize"), "__file__", None))
"""
HAS_PACKAGE = "import sys; print('_igcdbg' in sys.modules)"


def outputs(result):
    return result.returncode, result.stdout, result.stderr


def test_program_has_the_same_path_and_modules(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('mine')")
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad/sitecustomize.py").write_text("1 / 0")
    for path in ("", tmp_path, f":{tmp_path}", tmp_path / "bad"):
        command, env = [sys.executable, "-c", STATE], {"PYTHONPATH": path}
        assert outputs(igcdbg("run", *command, env=env)) == outputs(run(*command, env=env))


def test_child_has_the_package_and_the_users_sitecustomize(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('mine', flush=True)")
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {HAS_PACKAGE!r}])"
    result = igcdbg("run", sys.executable, "-c", parent, env={"PYTHONPATH": tmp_path})
    assert outputs(result) == (0, "mine\nmine\nTrue\n", "")


def test_package_is_found_in_a_folder_with_a_colon(tmp_path):
    folder = tmp_path / "a:b c"
    shutil.copytree(BUILD / "python", folder / "python")
    shutil.copy(IGCDBG, folder)
    shutil.copy(BUILD / "libigcdbg-opencl.so", folder)
    assert run(folder / "igcdbg", "run", sys.executable, "-c", HAS_PACKAGE).stdout == "True\n"


def test_adapter_runs_after_its_library_and_fails_in_silence(tmp_path):
    (tmp_path / "library.py").write_text("print('library', type(__loader__).__name__)")
    (tmp_path / "adapter.py").write_text("def install(): print('adapter'); 1 / 0")
    program = """
import importlib.util
from _igcdbg import hooks
hooks.adapt_after_import("library", "adapter")
print(importlib.util.find_spec("library").loader.is_package("library"))
import library
"""
    command = ["run", sys.executable, "-c", program]
    result = igcdbg(*command, cwd=tmp_path, env={"IGCDBG_PYTHON": ""})
    assert outputs(result) == (0, "False\nlibrary SourceFileLoader\nadapter\n", "")
    result = igcdbg(*command, cwd=tmp_path, env={"IGCDBG_PYTHON": "strict"})
    assert "ZeroDivisionError" in result.stderr


def test_debugging_neither_reads_nor_writes_numbas_cache(tmp_path):
    (tmp_path / "cached.py").write_text("""
import numba
@numba.njit(cache=True)
def one():
    return 1
print("hits:", one() * len(one.stats.cache_hits))
""")
    plain = [NUMBA_PYTHON, "cached.py"]
    debugged = [IGCDBG, "gdb", "-batch", "-ex", "run", "--args", *plain]
    for command, hits in ((debugged, 0), (plain, 0), (debugged, 0), (plain, 1)):
        assert f"hits: {hits}\n" in run(*command, cwd=tmp_path).stdout
