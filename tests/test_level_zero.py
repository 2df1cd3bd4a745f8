"""The Level Zero driver: called directly from C, through a loader's tables, and by SYCL."""

import re

import numpy as np
import pytest
from tools import BUILD, NUMBA_PYTHON, ROOT, igcdbg, run

PROGRAMS = ROOT / "tests/programs"
HEADERS = BUILD / "include"
LIBRARY = BUILD / "level-zero/libze_loader.so.1"
ON_LEVEL_ZERO = {"ONEAPI_DEVICE_SELECTOR": "level_zero:gpu"}
# From the specification.
NOT_READY, DEVICE_LOST, BUILD_FAILURE, LINK_FAILURE = 1, 0x70000001, 0x70000004, 0x70000005
INVALID_ARGUMENT, UNLINKED = 0x78000004, 0x78000018
GLOBAL_NAME, NO_ADDRESS = 0x78000010, 0x78000021

CONSTANTS = """
OpCapability Addresses
OpCapability Kernel
OpCapability Int8
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %kernel "sum"
OpDecorate %wide SpecId 7
OpDecorate %narrow SpecId 8
%void = OpTypeVoid
%int = OpTypeInt 32 0
%char = OpTypeInt 8 0
%pointer = OpTypePointer CrossWorkgroup %int
%signature = OpTypeFunction %void %pointer
%wide = OpSpecConstant %int 30
%narrow = OpSpecConstant %char 4
%kernel = OpFunction %void None %signature
%out = OpFunctionParameter %pointer
%entry = OpLabel
%widened = OpUConvert %int %narrow
%sum = OpIAdd %int %wide %widened
OpStore %out %sum
OpReturn
OpFunctionEnd
"""


@pytest.fixture(scope="module", autouse=True)
def driver(hidden_level_zero):
    if not (HEADERS / "level_zero").exists():
        pytest.skip("needs Level Zero's headers, which ./check installs")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("LD_LIBRARY_PATH")
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has the C program and its modules."""
    folder = tmp_path_factory.mktemp("level-zero")
    link = ["-L", LIBRARY.parent, "-lze_loader", "-Wl,--allow-shlib-undefined"]
    run(
        "gcc", "-I", HEADERS, PROGRAMS / "level_zero.c", *link, "-o", folder / "program", check=True
    )
    source = PROGRAMS / "level_zero.cl"
    for name in ("kernels", "importer", "library", "images", "optimised"):
        options = f"-cl-std=CL2.0 -D{name.upper()}"
        options += f' -g -cl-opt-disable -s "{source}"' if name == "kernels" else ""
        compile = ["ocloc", "compile", "-file", source, "-device", "skl", "-options", options]
        run(*compile, "-spv_only", "-output", name, "-output_no_suffix", cwd=folder, check=True)
    assemble = ["spirv-as", "--target-env", "spv1.2", "-o", folder / "constants.spv", "-"]
    run(*assemble, input=CONSTANTS, check=True)
    return folder


def lines_of(folder, case, *options, status=0):
    result = igcdbg("run", *options, "--", "./program", case, cwd=folder)
    assert result.returncode == status, result.stdout + result.stderr
    lines = (line.split(": ") for line in result.stdout.splitlines())
    return [(label, [int(word, 0) for word in words.split()]) for label, words in lines]


def cube():
    expected = np.resize([-1, -2], (3, 3, 3))
    expected[1:, 1:, :2] = np.arange(64).reshape(4, 4, 4)[1:3, 2:, 1:3]
    return list(expected.flat)


EXPECTED = {
    "regular_lists": {
        "open": [INVALID_ARGUMENT],
        "recorded": list(range(9)),
        "fence": [NOT_READY],
        "once": [0, 10, 20, 30, 20, 25, 30, 35, 8],
        "twice": [0, 100, 200, 300, 100, 125, 150, 175, 8],
        "reset": [0, 100, 200, 300, 100, 125, 150, 175, 8],
    },
    "events": {
        "event": [NOT_READY],
        "list": [NOT_READY],
        "waiting": [0, 1, 2, 3],
        "signalled": [12, 15, 18, 21],
        "in order": [1],
        "reset": [NOT_READY],
        "used again": [NOT_READY],
        "reached": [0],
    },
    "fences": {"signalled": [0], "first": [NOT_READY], "second": [0], "reset": [NOT_READY]},
    "copies": {"cube": cube()},
    "groups": {"reversed": [y + x for y in (100, 200) for x in (12, 11, 10, 15, 14, 13)]},
    "variables": {"total": [40 + 6, (7 + 2) * 10, 2], "unknown": [GLOBAL_NAME]},
    "constants": {"default": [34], "given": [1200], "unknown": [BUILD_FAILURE]},
    "linking": {
        "static": [0, 3, 6, 9, 4, 5],
        "imports": [1],
        "unlinked": [UNLINKED],
        "alone": [LINK_FAILURE],
        "dynamic": [0, 3, 6, 9, 12, 15, 18, 21, 8],
    },
    "native": {"scaled": [0, -7, -14, -21, 4]},
    "frees": {"used": [4 * 64 + 4 * 1000], "copied": [9, 9, 2], "type": [0], "range": [NO_ADDRESS]},
    "overlap": {
        "copied": [9],
        "event": [NOT_READY],
        "list": [NOT_READY],
        "scaled": [15, 3, 6, 9, 4],
        "spans": [1],
    },
}


@pytest.mark.parametrize("case", EXPECTED)
def test_a_c_program(folder, case):
    assert dict(lines_of(folder, case)) == EXPECTED[case]


def test_output_keeps_its_order_when_a_launch_is_not_the_last_command(folder):
    assert lines_of(folder, "output") == [("kernel", [50000]), ("host", [1])]


def test_a_variable_can_be_an_argument_that_has_a_surface(folder):
    assert lines_of(folder, "pointed", "--device", "tgllp") == [("total", [40 * 2])]


def test_each_mistake_has_its_code(folder):
    header = (HEADERS / "level_zero/ze_api.h").read_text()
    codes = dict(re.findall(r"ZE_RESULT_ERROR_(?:INVALID_)?(\w+) = (0x\w+)", header))
    lines = lines_of(folder, "errors", status=1)
    assert len(lines) == 14
    assert lines == [(name, [int(codes[name], 0)]) for name, _ in lines]


def line_with(text):
    lines = (PROGRAMS / "level_zero.cl").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def test_a_fault_is_reported_and_can_fail_the_call(folder):
    result = igcdbg("run", "--raise", "--", "./program", "overrun", cwd=folder)
    assert result.stdout == f"launch failed: {DEVICE_LOST:#x}\n"
    assert f"level_zero.cl:{line_with('int scaled')}" in result.stderr


def test_an_endless_launch_is_stopped(folder):
    result = igcdbg("run", "--timeout", "0.2", "--", "./program", "endless", cwd=folder)
    assert result.stdout.endswith(f" failed: {DEVICE_LOST:#x}\n")
    assert "spin" in result.stderr


def test_a_breakpoint_in_a_native_binary(folder):
    commands = [f"break level_zero.cl:{line_with('= scaled')} if index == 3", "run", "p scaled"]
    words = [word for command in commands for word in ("-ex", command)]
    result = igcdbg("gdb", "-batch", *words, "--args", "./program", "native", cwd=folder)
    assert "$1 = -21\n" in result.stdout, result.stdout + result.stderr


def test_only_entry_points_are_exported():
    symbols = run("nm", "-D", "--defined-only", "-j", LIBRARY).stdout.split()
    assert {"zeInit", "zeGetGlobalProcAddrTable", "zetGetModuleProcAddrTable"} <= set(symbols)
    assert [name for name in symbols if not re.match("ze[lst]?[A-Z]", name)] == []


TABLES = """
import ctypes, os
library = ctypes.CDLL(os.environ["ZE_ENABLE_ALT_DRIVERS"])
for minor in (4, 10):
    table = (ctypes.c_void_p * 3)()
    assert library.zeGetGlobalProcAddrTable(1 << 16 | minor, table) == 0
    print([entry and ctypes.CFUNCTYPE(ctypes.c_uint)(entry) is not None for entry in table])
print(ctypes.CFUNCTYPE(ctypes.c_uint, ctypes.c_uint)(table[0])(0))
print(ctypes.CDLL("libze_loader.so.1").zeInit(0))
"""


def test_an_old_loader_gets_no_more_than_its_tables_hold():
    result = igcdbg("run", "--", NUMBA_PYTHON, "-c", TABLES)
    assert result.stdout == "[True, None, None]\n[True, True, None]\n0\n0\n", result.stderr


@pytest.mark.parametrize("immediate", [0, 1])
def test_sycl_gets_its_results_and_a_fault_its_line(immediate):
    env = {**ON_LEVEL_ZERO, "UR_L0_USE_IMMEDIATE_COMMANDLISTS": immediate}
    result = igcdbg("run", "--", NUMBA_PYTHON, PROGRAMS / "level_zero_sycl.py", env=env)
    assert (result.returncode, result.stdout) == (1, "level_zero\n"), result.stderr
    assert "level_zero_sycl.py:19" in result.stderr and "Traceback" not in result.stderr


def test_images(folder):
    """The second row has the pairs (10, 11) to (14, 15). Each work item reads one to its left."""
    assert dict(lines_of(folder, "images", "--device", "dg2")) == {
        "texels": [15, 14, 11, 10, 13, 12, 0, 1],
        "values": [4, 4, 4, 4, 4],
        "outside": [INVALID_ARGUMENT],
    }
