"""Triton's kernels on the emulated GPU. The programs assert what NumPy and PyTorch compute."""

import re
import shutil

import pytest
from dap_client import Editor
from tools import ROOT, igcdbg, run

PROGRAMS = ROOT / "tests/programs/triton"


@pytest.fixture
def under_igcdbg(triton_python):
    def start(program, *words, options=(), python=triton_python, **more):
        return igcdbg("run", *options, "--", python, "-B", PROGRAMS / program, *words, **more)

    return start


def assert_passes(result, *cases):
    assert (result.returncode, result.stderr, result.stdout.split()) == (0, "", list(cases))


@pytest.mark.parametrize(
    "cases",
    [
        "plain nothing_to_do threads hooks bad_arguments",
        "views aliases addresses",
        "tuples numbers",
    ],
)
def test_arguments(under_igcdbg, cases):
    assert_passes(under_igcdbg("with_numpy.py", *cases.split()), *cases.split())


def test_torch_has_an_xpu(under_igcdbg, torch_python):
    assert_passes(under_igcdbg("with_torch.py", python=torch_python), "all", "right")


@pytest.mark.parametrize("gpu", ["pvc", "bmg", "dg2", "tgllp"])
def test_igc_2_builds_a_product_with_the_instructions_that_the_gpu_has(under_igcdbg, tmp_path, gpu):
    result = under_igcdbg("with_numpy.py", "dot", options=["--device", gpu, "--dump-dir", tmp_path])
    assert_passes(result, "dot")
    listings = "".join(path.read_text() for path in tmp_path.glob("*/*.asm"))
    assert ("dpas.8x8" in listings) == (gpu in ("pvc", "bmg"))
    assert not list(tmp_path.glob("*/igcdbg.changes"))


def test_the_debugger_leaves_igc_optimising(triton_python, tmp_path):
    program = [triton_python, "-B", PROGRAMS / "with_numpy.py", "plain"]
    commands = ["-ex", "break kernels.py:10", "-ex", "run", "-ex", "delete", "-ex", "continue"]
    result = igcdbg("gdb", "--dump-dir", tmp_path, "-nx", "-batch", *commands, "--args", *program)
    assert re.search(r"Breakpoint 1.* at \S*kernels.py:10\n", result.stdout)
    assert "\nplain\n" in result.stdout
    (options,) = (path.read_text().split() for path in tmp_path.glob("*/*[0-9a-f]_options.txt"))
    assert "-g" in options and "-cl-opt-disable" not in options


def test_an_editor_stops_in_a_kernel(triton_python):
    with Editor() as editor:
        editor.break_at(PROGRAMS / "kernels.py", 10)
        env = {"PYTHONDONTWRITEBYTECODE": "1"}
        stop = editor.start(PROGRAMS / "with_numpy.py", "plain", python=triton_python, env=env)
        assert stop == ("add", 10)
        editor.break_at(PROGRAMS / "kernels.py")
        assert (editor.go(), editor.output["stdout"]) == (0, "plain\n")


def test_a_view_has_its_own_bounds(under_igcdbg):
    result = under_igcdbg("with_numpy.py", "overrun")
    assert (result.returncode, result.stdout) == (1, "overrun\n")
    assert "write of 4 bytes" in result.stderr and "kernels.py:10" in result.stderr
    assert "whole[8:507]" in result.stderr and "site-packages" not in result.stderr


def test_a_kernel_prints_and_asserts(under_igcdbg):
    result = under_igcdbg("with_numpy.py", "talking")
    lines = result.stdout.splitlines()
    assert lines[:32] == [f"pid (0, 0, 0) idx ({i:2}) value: {100 + i}" for i in range(32)]
    assert (result.returncode, lines[-1]) == (1, "talking")
    assert result.stderr.count("tl.device_assert failed: seven is unlucky") == 1


def test_benchmarks_are_cut_short(under_igcdbg):
    result = under_igcdbg("with_numpy.py", "benchmarks")
    assert (result.returncode, result.stdout) == (0, "benchmarks\n")
    assert "from 500 ran only its first point" in result.stderr
    assert "from 2097152 is skipped" in result.stderr


# ---- Autotuning ----


@pytest.mark.parametrize("setting, number, block", [("", 2, 32), ("3", 3, 128), ("9", 2, 32)])
def test_one_configuration_is_taken(under_igcdbg, setting, number, block):
    result = under_igcdbg("tuned.py", env={"IGCDBG_TRITON_CONFIG": setting})
    assert (result.returncode, result.stdout) == (0, f"1.0 1.0 {block}\n" * 2)
    (line,) = result.stderr.splitlines()
    assert f"configuration {number} of 3 (BLOCK={block}," in line and "--all-configs" in line


def test_a_bad_setting_is_named(under_igcdbg):
    result = under_igcdbg("tuned.py", env={"IGCDBG_TRITON_CONFIG": "best"})
    assert result.returncode == 1 and "IGCDBG_TRITON_CONFIG is 'best'" in result.stderr


def test_all_configurations_leave_the_result_of_one(under_igcdbg):
    result = under_igcdbg("tuned.py", options=["--all-configs"])
    assert (result.returncode, result.stdout) == (0, "1.0 1.0 32\n" * 2)
    said = re.findall(r"bump: (.*) configuration (\d)", result.stderr)
    assert said == [("leaving out", "1"), ("checking", "2"), ("checking", "3")] * 2
    assert result.stderr.count("a second run changes 'x' again") == 1


def test_the_autotuners_hooks_are_run(under_igcdbg):
    result = under_igcdbg("with_numpy.py", "restored", options=["--all-configs"])
    assert (result.returncode, result.stdout) == (0, "restored\n")
    assert result.stderr.count("checking") == len(result.stderr.splitlines()) == 2


def test_a_fault_follows_the_name_of_its_configuration(under_igcdbg):
    result = under_igcdbg("tuned.py", "unmasked", options=["--all-configs"])
    assert result.returncode == 1
    assert "checking configuration 3" in result.stderr.partition("kernel bump")[0]


def test_configurations_are_compared(under_igcdbg):
    result = under_igcdbg("tuned.py", "short", options=["--all-configs"])
    assert result.returncode == 1
    assert re.search(r"3 of 3 .*: x\[32\] is 0.0, not 1.0; 64 of 96 elements", result.stderr)
    assert under_igcdbg("tuned.py", "short", env={"IGCDBG_TRITON_CONFIG": "each"}).returncode == 0


# ---- The cache ----


def test_the_cache_is_igcdbgs_own(under_igcdbg, tmp_path):
    env = {"IGCDBG_CACHE_DIR": tmp_path / "ours", "TRITON_CACHE_DIR": tmp_path / "theirs"}

    def compiled():
        assert_passes(under_igcdbg("with_numpy.py", "plain", env=env), "plain")
        return {path: path.stat().st_ino for path in tmp_path.glob("ours/*/*/add.spv")}

    first = compiled()
    assert len(first) == 1 and compiled() == first
    (path,) = first
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    assert compiled().keys() == first.keys() and path.read_bytes() == whole
    assert not (tmp_path / "theirs").exists()


def test_no_cache_leaves_nothing(under_igcdbg, tmp_path):
    env = {"IGCDBG_CACHE_MIB": 0, "IGCDBG_CACHE_DIR": tmp_path / "ours", "TRITON_HOME": tmp_path}
    assert_passes(under_igcdbg("with_numpy.py", "plain", env=env), "plain")
    assert not list(tmp_path.iterdir())


def test_a_copy_of_a_script_is_not_taken_for_the_original(under_igcdbg, tmp_path):
    for name in "first", "se cond":
        copy = shutil.copytree(PROGRAMS, tmp_path / name)
        assert f"{name}/kernels.py:10" in under_igcdbg(copy / "with_numpy.py", "overrun").stderr


def test_a_global_constant_is_part_of_the_key(under_igcdbg, tmp_path):
    (tmp_path / "constant.py").write_text(
        """
import sys, numpy, triton, triton.language as tl
VALUE = tl.constexpr(int(sys.argv[1]))
@triton.jit
def fill(x):
    tl.store(x, VALUE)
x = numpy.zeros(1, int)
fill[(1,)](x)
print(x[0])
"""
    )
    for value in "2", "3":
        assert_passes(under_igcdbg(tmp_path / "constant.py", value), value)


# ---- What is missing, and what is not ours ----


def test_a_missing_igc_2_names_its_installer(under_igcdbg, tmp_path):
    (tmp_path / "ocloc").write_text("#!/bin/sh\necho Unknown acronym bmg; exit 226\n")
    (tmp_path / "ocloc").chmod(0o755)
    env = {"XDG_DATA_HOME": tmp_path, "PATH": f"{tmp_path}:/usr/bin:/bin"}
    result = under_igcdbg("with_numpy.py", "plain", env=env)
    assert result.returncode == 1
    assert "need IGC 2; install it with igcdbg-get-igc-2" in result.stderr.splitlines()[-1]


def test_a_version_that_has_not_been_run_is_named(triton_python):
    code = "import triton; triton.__version__ = '3.3.1'; triton.runtime.driver.active.utils"
    (line,) = igcdbg("run", "--", triton_python, "-c", code).stderr.splitlines()
    assert "3.3.1 is untested" in line and "only with triton-xpu 3.3.0b1" in line


def test_a_triton_that_refuses_our_edits_still_runs_kernels(under_igcdbg, tmp_path):
    (tmp_path / "other.py").write_text(
        """
import numpy, triton, triton.language as tl
from _igcdbg.triton import ir_text, marks
parse = ir_text._parse_mlir
ir_text._parse_mlir = lambda text, context: parse(text.replace("tt.load", "tt.lift"), context)
mangle = vars(triton.compiler.code_generator).pop("mangle_fn")
marks.install()
triton.compiler.code_generator.mangle_fn = mangle
@triton.jit
def copy(x, y):
    i = tl.arange(0, 4)
    tl.store(y + i, tl.load(x + i, volatile=True), mask=i < 3)
y = numpy.zeros(4, int)
copy[(1,)](numpy.arange(5, 9), y)
print(y)
"""
    )
    result = under_igcdbg(tmp_path / "other.py", env={"IGCDBG_CACHE_MIB": 0})
    assert (result.returncode, result.stdout) == (0, "[5 6 7 0]\n"), result.stderr
    assert "lines but no variables" in result.stderr and "may go unreported" in result.stderr


def test_a_gpu_that_triton_does_not_support(under_igcdbg):
    result = under_igcdbg("with_numpy.py", "plain", options=["--device", "skl"])
    assert "does not support the GPU skl" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    "code, env",
    [
        ("import torch; __import__('tri' + 'ton')", {}),
        ("import torch, triton", {"TRITON_INTERPRET": 1}),
    ],
)
def test_torch_is_left_alone_for_other_uses(torch_python, code, env):
    code += "; print(torch.xpu.is_available(), torch._C._len_torch_function_stack())"
    assert igcdbg("run", "--", torch_python, "-c", code, env=env).stdout == "False 0\n"


def test_another_makers_gpu_keeps_its_driver_and_cache(triton_python, tmp_path):
    (tmp_path / "cuda.py").write_text(
        """
import triton, triton.language as tl
from triton.backends.compiler import GPUTarget
nvidia = triton.backends.backends["nvidia"].driver
nvidia.is_active, nvidia.__init__ = staticmethod(lambda: True), lambda self: None
assert triton.runtime.driver.active.get_benchmarker.__self__.__class__ is nvidia
@triton.jit
def one(x):
    tl.store(x, 1)
source = triton.compiler.ASTSource(one, {"x": "*i32"})
print(triton.compile(source, GPUTarget("cuda", 80, 32)).hash)
"""
    )
    command, env = [triton_python, tmp_path / "cuda.py"], {"TRITON_CACHE_DIR": tmp_path / "theirs"}
    result = igcdbg("run", "--", *command, env=env)
    assert list(tmp_path.glob("theirs/*/one.ptx")), result.stderr
    assert result.stdout == run(*command, env=env).stdout
