"""The OpenCL device, as PyOpenCL, dpnp and numba-dpex programs see it."""

import re
import textwrap

import pytest
from tools import BUILD, NUMBA_PYTHON, OPENCL_PYTHON, ROOT, igcdbg, run

PROGRAMS = ROOT / "tests" / "programs"
PRELUDE = """\
import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
def build(source, options=""):
    try:
        return cl.Program(context, source).build(options)
    except cl.Error as error:
        print(error)
"""
PRELUDE_LINES = PRELUDE.count("\n")
BROKEN = "kernel void k(global int *a)\n{\n    a[0] = undeclared;\n}\n"


def run_script(folder, body, *options, newline="\n", through=(), **settings):
    script = folder / "script.py"
    script.write_text(PRELUDE + textwrap.dedent(body), newline=newline)
    return igcdbg("run", *options, "--", *through, OPENCL_PYTHON, script, **settings)


def assert_all_pass(python, program, *checks, env=None):
    finished = igcdbg("run", "--", python, PROGRAMS / program, *checks, env=env, timeout=600)
    assert finished.returncode == 0, finished.stderr
    expected = checks or re.findall(r"^def (check_\w+)", (PROGRAMS / program).read_text(), re.M)
    assert re.findall(r"^passed (\w+)", finished.stdout, re.M) == list(expected)


def test_the_api():
    assert_all_pass(OPENCL_PYTHON, "opencl_api.py")


def test_dpnp_and_numba():
    assert_all_pass(NUMBA_PYTHON, "dpnp_operations.py")


def test_atomics_without_numbas_optimiser():
    env = {"NUMBA_DPEX_OPT": 0}
    assert_all_pass(NUMBA_PYTHON, "dpnp_operations.py", "check_atomics", env=env)


def test_clinfo_gets_every_answer():
    finished = igcdbg("run", "--", "clinfo")
    assert finished.returncode == 0
    assert re.search(r"Number of platforms +1\n", finished.stdout)
    assert re.search(r"Device Type +GPU", finished.stdout)
    assert not re.findall(r".*: error .*|.*size mismatch.*", finished.stdout)


def test_the_library_exports_only_its_entry_points():
    symbols = run("nm", "-D", "--defined-only", "-j", BUILD / "libigcdbg-opencl.so").stdout.split()
    assert symbols == [
        "clGetExtensionFunctionAddress",
        "clGetPlatformInfo",
        "clIcdGetPlatformIDsKHR",
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_source_in_the_script_has_the_scripts_lines(tmp_path, newline):
    folder = tmp_path / 'odd "näme"'
    folder.mkdir()
    body = 'import textwrap\nbuild(textwrap.dedent("""\n' + textwrap.indent(BROKEN, "\t") + '"""))'
    finished = run_script(folder, body, newline=newline)
    assert f"{folder}/script.py:{PRELUDE_LINES + 5}:" in finished.stdout
    assert "use of undeclared identifier 'undeclared'" in finished.stdout
    assert finished.returncode == 0


@pytest.mark.parametrize("preamble", ["", "#define A 1\\n#define B 2\\n"])
def test_source_in_a_file_has_that_files_lines(tmp_path, preamble):
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels" / "k.cl").write_text("\ufeff\n" + BROKEN, newline="\r\n")
    read = "open('kernels/k.cl', encoding='utf-8-sig').read()"
    finished = run_script(tmp_path, f"build('{preamble}' + {read})", cwd=tmp_path)
    assert f"{tmp_path}/kernels/k.cl:4:" in finished.stdout


def test_generated_source_is_kept_in_a_file(tmp_path):
    finished = run_script(tmp_path, f"build({BROKEN!r})", "--dump-dir", tmp_path / "dumps")
    path = re.search(r"(/\S+\.cl):3:", finished.stdout)[1]
    with open(path) as kept:
        assert kept.read() == BROKEN


def test_an_error_of_the_back_end_is_in_the_log(tmp_path):
    source = "__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int *a) {*a = 1;}"
    assert "required subgroup size 8" in run_script(tmp_path, f"build({source!r})").stdout


def test_pyopencls_cache_gives_a_working_program(tmp_path):
    body = """
        buffer, out = cl.Buffer(context, 0, 4), np.zeros(1, np.int32)
        build("kernel void k(global int *a) { *a = 7; }").k(queue, (1,), None, buffer)
        cl.enqueue_copy(queue, out, buffer)
        print(out)
    """
    cached = ["env", "-u", "PYOPENCL_NO_CACHE", f"XDG_CACHE_HOME={tmp_path}/cache"]
    # One compiler for both runs, since another would give another driver version.
    ocloc = tmp_path / "ocloc"
    ocloc.write_text('#!/bin/sh\n[ -z "$REFUSE" ] && exec ocloc "$@"\n')
    ocloc.chmod(0o755)
    cached += [f"IGCDBG_OCLOC={ocloc}", "IGCDBG_CACHE_MIB=0"]
    assert run_script(tmp_path, body, through=cached).stdout == "[7]\n"
    assert run_script(tmp_path, body, through=[*cached, "REFUSE=1"]).stdout == "[7]\n"


CHANCE_ABORT = "echo pure virtual method called >&2; kill -ABRT $$"


def test_a_compiler_that_aborts_by_chance_runs_again(tmp_path):
    ocloc = tmp_path / "ocloc"
    ocloc.write_text(
        f'#!/bin/sh\nocloc "$@" || exit\n[ "$1" = compile ] && mkdir "$0.ran" 2>&- || exit 0\n'
        f"{CHANCE_ABORT}"
    )
    ocloc.chmod(0o755)
    body = 'print(build("kernel void k() {}").kernel_names)'
    finished = run_script(tmp_path, body, env={"IGCDBG_OCLOC": ocloc})
    assert (finished.stdout, finished.stderr) == ("k\n", "")
    assert (tmp_path / "ocloc.ran").exists()


@pytest.mark.parametrize(
    "compiler, cause",
    [
        ("#!/bin/sh\nkill -SEGV $$", "IGC crashed: .*ocloc was ended by a signal: Segmentation"),
        (f"#!/bin/sh\n{CHANCE_ABORT}", "IGC crashed: .*ocloc was ended by a signal: Aborted"),
        ("#!/bin/sh\nexit 3", "failed with status 3"),
        (None, "cannot run .*ocloc: No such file"),
    ],
)
def test_python_outlives_a_broken_compiler(tmp_path, compiler, cause):
    ocloc = tmp_path / "ocloc"
    if compiler:
        ocloc.write_text(compiler)
        ocloc.chmod(0o755)
    body = 'build("kernel void k() {}")\nprint("alive")'
    finished = run_script(tmp_path, body, env={"IGCDBG_OCLOC": ocloc})
    assert "BUILD_PROGRAM_FAILURE" in finished.stdout
    assert re.search(cause, finished.stdout) and re.search(cause, finished.stderr)
    assert finished.stdout.endswith("alive\n")


def test_python_outlives_a_fault(tmp_path):
    body = """
        kernel = build("kernel void k(global int *a) { a[get_global_id(0)] = 7; }").k
        buffer, out = cl.Buffer(context, 0, 40), np.zeros(10, np.int32)
        kernel(queue, (11,), None, buffer)
        cl.enqueue_copy(queue, out, buffer)
        print(out.sum())
    """
    finished = run_script(tmp_path, body)
    assert finished.stdout == "70\n"
    assert "write of 4 bytes" in finished.stderr and "work item (10)" in finished.stderr
    assert finished.returncode == 1


def test_a_launch_that_cannot_start_says_why(tmp_path):
    body = """
        kernel = build("kernel void k(local int *a) { *a = 1; }").k
        try:
            kernel(queue, (1,), None, cl.LocalMemory(1 << 20))
        except cl.Error:
            pass
    """
    finished = run_script(tmp_path, body)
    assert "needs 1048576 bytes of local memory" in finished.stderr
    assert finished.returncode == 1
