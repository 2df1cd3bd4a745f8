"""The tarball builds, and what it installs works with the sources gone."""

import os
import shutil
import tarfile

import pytest
from dumps import COMMANDS, compile_dump
from tools import BUILD, CONDA, IGCDBG, NUMBA_PYTHON, ROOT, SAMPLES, run

pytestmark = pytest.mark.packaging


def succeed(*command, **options):
    result = run(*command, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_session_works_from_an_installed_tarball(tmp_path):
    succeed("make", "-C", BUILD, "dist")
    with tarfile.open(max(BUILD.glob("igcdbg-*.tar.gz"), key=os.path.getmtime)) as tarball:
        tarball.extractall(tmp_path)
    (source,) = tmp_path.iterdir()
    succeed("./configure", f"--prefix={tmp_path}/prefix", "CFLAGS=-O0", cwd=source)
    succeed("make", f"-j{os.cpu_count()}", "install", cwd=source)
    shutil.rmtree(source)
    moved = (tmp_path / "prefix").rename(tmp_path / "moved prefix")

    assert (moved / "share/man/man1/igcdbg.1").exists()
    assert (moved / "share/bash-completion/completions/igcdbg").exists()
    assert "Usage:" in succeed(moved / "bin/igcdbg-get-igc-2", "--help")

    commands = ["-ex", "break sum.py:8 if left == 3", "-ex", "run sum.py", "-ex", "bt"]
    output = succeed(moved / "bin/igcdbg", "gdb", "-batch", *commands, NUMBA_PYTHON, cwd=SAMPLES)
    assert "#0  kernel_sum (left=3, right=1) at sum.py:8\n" in output
    assert "data_parallel_sum (a=..., b=..., c=...) at sum.py:15\n" in output


@pytest.mark.parametrize("libdwarf", [CONDA / "libdwarf-2"], ids=["2"])
def test_build_with_no_intel_package_and_the_other_libdwarf(libdwarf, tmp_path):
    options = [
        "ac_cv_lib_iga64_kv_create=no",
        "--enable-werror",
        "CFLAGS=-O0",
        f"PKG_CONFIG_PATH={libdwarf}/lib/pkgconfig",
        f"LDFLAGS=-Wl,-rpath,{libdwarf}/lib",
    ]
    assert "emulator: left out" in succeed(ROOT / "configure", *options, cwd=tmp_path)
    succeed("make", f"-j{os.cpu_count()}", cwd=tmp_path)
    libraries = succeed("ldd", tmp_path / "igcdbg")
    assert "libdwarf.so.2" in libraries
    assert "libiga" not in libraries
    for folder in (compile_dump(), compile_dump("pvc", extra=("--format", "zebin"))):
        for command in COMMANDS:
            assert succeed(tmp_path / "igcdbg", command, folder) == succeed(IGCDBG, command, folder)
    assert "built without libiga" in succeed(tmp_path / "igcdbg", "disasm", folder / "out")

    result = run(tmp_path / "igcdbg", "run", "true")
    assert result.returncode == 2
    assert "needs the emulator" in result.stderr
