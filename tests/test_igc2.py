"""igcdbg finds the copy of IGC 2 that its script has installed, and uses it only where needed."""

import os

import pytest
from dumps import compile_dump, only
from test_opencl import run_script
from tools import NUMBA_PYTHON, OPENCL_PYTHON, ROOT, SAMPLES, igcdbg, run


@pytest.fixture
def home(igc2, tmp_path, monkeypatch):
    """A home folder with a copy, which XDG_DATA_HOME names too. The compile cache starts empty."""
    folder = tmp_path / "my home"
    (folder / ".local/share/igcdbg").mkdir(parents=True)
    (folder / ".local/share/igcdbg/igc-2").symlink_to(igc2.parent.parent)
    monkeypatch.setenv("XDG_DATA_HOME", str(folder / ".local/share"))
    monkeypatch.setenv("IGCDBG_CACHE_DIR", str(tmp_path / "cache"))
    return folder


def run_sample(device, *options, **env):
    program = [OPENCL_PYTHON, SAMPLES / "opencl_sum.py"]
    return igcdbg("run", "--device", device, *options, *program, env=env)


def test_bmg_needs_no_setting(home):
    for env in ({}, {"XDG_DATA_HOME": "", "HOME": home}):
        finished = run_sample("bmg", **env)
        assert (finished.returncode, finished.stderr) == (0, "")


def test_other_devices_keep_the_systems_compiler(home):
    assert run_sample("dg2", "--dump-dir", home / "dumps").returncode == 0
    assert list(home.glob("dumps/*/*.asm"))
    assert not list(home.glob("dumps/*/*.zeinfo")), "only IGC 2 dumps this file"


@pytest.mark.parametrize(
    "device, version, is_igc2", [("pvc", 7, False), ("pvc", 8, True), ("skl", 9, False)]
)
def test_a_new_sycl_runtime_gets_the_copy_if_that_knows_the_gpu(home, device, version, is_igc2):
    runtime = home.parent / f"libsycl.so.{version}"
    assert run("gcc", "-shared", "-o", runtime, "-x", "c", os.devnull).returncode == 0
    body = f"""
        import ctypes
        ctypes.CDLL("{runtime}")
        build("kernel void k(global int *a) {{ *a = 1; }}")
    """
    finished = run_script(home, body, "--device", device, "--dump-dir", home / "dumps")
    assert (finished.returncode, finished.stderr) == (0, "")
    assert bool(list(home.glob("dumps/*/*.zeinfo"))) == is_igc2


def test_what_the_copy_compiled_is_not_taken_for_another_compilers(home):
    assert run_sample("bmg").returncode == 0
    assert list(home.parent.glob("cache/*/*"))
    for env in ({"IGCDBG_OCLOC": "ocloc"}, {"XDG_DATA_HOME": home}):
        complaint = run_sample("bmg", **env).stderr
        assert "igcdbg: ocloc cannot compile for bmg" in complaint
        assert "igcdbg-get-igc-2" in complaint


def test_a_bmg_binary_is_disassembled(home, igc2):
    binary = only(compile_dump("bmg", ocloc=igc2) / "out", "*.bin")
    assert "math.sin" in igcdbg("disasm", binary).stdout
    without = igcdbg("disasm", binary, env={"XDG_DATA_HOME": home})
    assert "igcdbg-get-igc-2" in without.stdout + without.stderr
    in_path = {"XDG_DATA_HOME": home, "PATH": f"{igc2.parent}:{os.environ['PATH']}"}
    assert "math.sin" in igcdbg("disasm", binary, env=in_path).stdout


def test_the_default_builds_calls_make_no_warning(home):
    program = [OPENCL_PYTHON, "-W", "error::UserWarning", ROOT / "tests/gdb/declared.py"]
    finished = igcdbg("gdb", "--device", "bmg", "-batch", "-ex", "run", "--args", *program)
    assert "[ 78 334]" in finished.stdout + finished.stderr


def test_a_switch_on_two_bits_compiles(home):
    program = [NUMBA_PYTHON, ROOT / "tests/programs/dpnp_operations.py", "check_switch_on_two_bits"]
    finished = igcdbg("run", "--device", "bmg", *program)
    assert (finished.returncode, finished.stderr) == (0, "")
