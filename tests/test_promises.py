"""This build still offers what each release did. tests/promises has a record for each release."""

import functools
import json
import os
import re
import tomllib
from collections import defaultdict

import pexpect
import pytest
from bundles import compile_hip
from dumps import NESTED, SPILLING, UNOPTIMISED, compile_dump, only, output
from tools import BUILD, IGCDBG, OPENCL_PYTHON, ROOT, SAMPLES, igcdbg, run

pytestmark = pytest.mark.smoke

RECORDS = {
    path.stem: tomllib.loads(path.read_text()) for path in ROOT.glob("tests/promises/*.toml")
}


def each(*keys):
    """Parametrises a test by `promised`: what each release has under these keys, if anything."""
    found = {
        release: functools.reduce(lambda table, key: table.get(key, {}), keys, record)
        for release, record in sorted(RECORDS.items())
    }
    return pytest.mark.parametrize(
        "promised", [pytest.param(value, id=release) for release, value in found.items() if value]
    )


def each_word(*keys):
    """As `each`, with a test for each word."""
    words = {word for case in each(*keys).args[1] for word in case.values[0].split()}
    return pytest.mark.parametrize("promised", sorted(words))


def in_gdb(*commands, arguments=("true",)):
    return igcdbg("gdb", "-nx", "-batch", *(f"-ex={line}" for line in commands), *arguments)


def run_kernel(body, *options, **keywords):
    """Runs one work item of a kernel whose argument `a` has four zeros, and prints the first."""
    program = f"""if True:
        import numpy as np, pyopencl as cl
        context = cl.create_some_context(interactive=False)
        queue, a = cl.CommandQueue(context), np.zeros(4, np.int32)
        buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a)
        source = "kernel void k(global int *a) {{ {body} }}"
        cl.Program(context, source).build().k(queue, (1,), None, buffer)
        cl.enqueue_copy(queue, a, buffer)
        print(a[0])"""
    return igcdbg("run", *options, OPENCL_PYTHON, "-c", program, **keywords)


# ---- The command line ----


@each("options")
def test_options(promised):
    for option in promised.split():
        assert "igcdbg" in output(option)


@each("commands")
def test_commands_and_flags(promised):
    for command, flags in promised.items():
        for flag, *value in (word.split("=") for word in flags.split()):
            # A flag that took one word too many would swallow --help.
            assert output(command, flag, *value, "--help").startswith(f"Usage: igcdbg {command}")
            if value:
                assert re.search("requires an argument|needs a value", igcdbg(command, flag).stderr)
            elif command == "gdb":
                # It leaves the flags that it does not know to GDB.
                assert "unrecognized" not in in_gdb(arguments=[flag, "true"]).stderr


@each_word("devices")
def test_devices(promised, request):
    env = {"IGCDBG_OCLOC": request.getfixturevalue("igc2")} if promised == "bmg" else {}
    assert run_kernel("a[0] = 7;", "--device", promised, env=env).stdout == "7\n"


@each("exit_status")
def test_exit_status(promised, tmp_path):
    optimised, unoptimised = compile_dump(), compile_dump(options=UNOPTIMISED)
    (tmp_path / "fails").write_text("program: true\n(gdb) print 1\n$1 = 2\n")
    (tmp_path / "junk").write_text("junk\n")
    results = {
        "success": igcdbg("list", optimised),
        "same_builds": igcdbg("diff", optimised / "dump", optimised / "dump"),
        "different_builds": igcdbg("diff", optimised / "dump", unoptimised / "dump"),
        "kernel_fault": run_kernel("a[4] = 7;"),
        "failed_script": igcdbg("test", tmp_path / "fails"),
        "unknown_command": igcdbg("frobnicate"),
        "unknown_flag": igcdbg("list", "--frobnicate"),
        "missing_input": igcdbg("list", tmp_path / "missing"),
        "malformed_script": igcdbg("test", tmp_path / "junk"),
        "refused_capture": igcdbg("run", "--replay", tmp_path / "junk"),
        "program_exits_with_7": igcdbg("run", "sh", "-c", "exit 7"),
    }
    assert {case: results[case].returncode for case in promised} == promised


# ---- JSON ----

# dg2 has no 64-bit integers, so IGC keeps each half of `x` in a register of its own.
IN_PIECES = """\
kernel void halves(global long *a)
{
    long x = a[0] * a[1] + get_global_id(0);
    a[2] = x * a[x];
}
"""


def inputs_of(command):
    """Lists of arguments that, between them, make the command print each of its fields."""
    nested = compile_dump()
    dumps = [nested, compile_dump(options=UNOPTIMISED), compile_dump(source=SPILLING)]
    dumps = [folder / "dump" for folder in (*dumps, compile_dump(source=IN_PIECES))]
    if command == "diff":
        edited = compile_dump(source=NESTED.replace("(x) + x", "(x) * x + native_sin(x + 1)"))
        bundles = [compile_hip() / "bundle", compile_hip(REGISTERS=32) / "bundle"]
        pairs = [bundles, [dumps[0], dumps[1]], [dumps[0], edited / "dump"]]
        return [["--verbose", *pair] for pair in pairs]
    if command == "where":
        return [["--kernel", "top", dumps[0], "0x100"]]
    if command == "list":
        dumps.append(compile_hip() / "bundle")
    if command == "dbg":
        dumps.append(only(nested / "out", "*.dbg"))
    flags = {"list": ["--long"], "scopes": ["--frames"]}.get(command, [])
    return [[*flags, path] for path in dumps]


def note_types(value, path, types):
    types[path].add(type(value).__name__)
    if isinstance(value, dict):
        for key, item in value.items():
            note_types(item, f"{path}.{key}", types)
    elif isinstance(value, list):
        for item in value:
            note_types(item, f"{path}[]", types)


def assert_fields(objects, command, inputs):
    types = defaultdict(set)
    for arguments in inputs:
        if command == "export":
            rows = map(json.loads, output(command, *arguments).splitlines())
        else:
            rows = json.loads(igcdbg(command, "--json", *arguments).stdout)
        for row in rows:
            note_types(row, "", types)
    broken = {}
    for paths, fields in objects.items():
        for parent in paths.split():
            for name, kind in (field.split(":") for field in fields.split()):
                path = f".{name}" if parent == "." else f".{parent}.{name}"
                is_left_null = kind.endswith("?") and types[path] == {"NoneType"}
                if not is_left_null and types[path] - {"NoneType"} != {kind.rstrip("?")}:
                    broken[f"{command} {path}: {kind}"] = types[path] or "missing"
    assert broken == {}


@each("json")
def test_json_fields(promised):
    for command, objects in promised.items():
        assert_fields(objects, command, inputs_of(command))


@each("json_igc2")
def test_json_fields_of_igc_2(promised, igc2):
    for command, objects in promised.items():
        assert_fields(objects, command, [[compile_dump(options=UNOPTIMISED, ocloc=igc2) / "dump"]])


# ---- The environment. Each function says whether a variable has its effect. ----


def names_the_compiler(name, folder):
    return f"cannot run {folder}/cc" in run_kernel("", env={name: folder / "cc"}).stderr


def turns_traps_off(name, _):
    body = "int t[2] = {a[1], a[2]}; a[3] = t[a[0] + 2];"
    return "'t'" in run_kernel(body).stderr and "'t'" not in run_kernel(body, env={name: 0}).stderr


def adds_build_options(name, _):
    return run_kernel("a[0] = VALUE;", env={name: "-DVALUE=7"}).stdout == "7\n"


def places_the_cache(name, folder):
    below = {"IGCDBG_CACHE_DIR": "", "XDG_CACHE_HOME": "igcdbg", "HOME": ".cache/igcdbg"}[name]
    run_kernel("", env={"IGCDBG_CACHE_DIR": "", "XDG_CACHE_HOME": "", name: folder}, check=True)
    return any(path.is_file() for path in (folder / below).glob("*/*"))


def turns_the_cache_off(name, folder):
    run_kernel("", env={"IGCDBG_CACHE_DIR": folder, name: 0}, check=True)
    return not any(folder.iterdir())


def places_temporary_files(name, folder):
    return igcdbg("run", "ls", folder, env={name: folder}).stdout != ""


def locates_the_sycl_runtime(name, folder):
    (folder / "lib").mkdir()
    (folder / "lib/libsycl.so").touch()
    return f"{folder}/lib" in output("run", "printenv", "LD_LIBRARY_PATH", env={name: folder})


def turns_colour_off(name, _):
    def has_colour(**variables):
        env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
        return b"\x1b[" in pexpect.spawn(str(IGCDBG), ["list", str(compile_dump())], env=env).read()

    return has_colour() and not has_colour(**{name: "dumb"})


EFFECTS = {
    "IGCDBG_OCLOC": names_the_compiler,
    "IGCDBG_TRAPS": turns_traps_off,
    "IGCDBG_BUILD_OPTIONS": adds_build_options,
    "IGCDBG_CACHE_DIR": places_the_cache,
    "XDG_CACHE_HOME": places_the_cache,
    "HOME": places_the_cache,
    "IGCDBG_CACHE_MIB": turns_the_cache_off,
    "TMPDIR": places_temporary_files,
    "VIRTUAL_ENV": locates_the_sycl_runtime,
    "NO_COLOR": turns_colour_off,
    "TERM": turns_colour_off,
}


@each_word("environment")
def test_variable_has_its_effect(promised, tmp_path):
    assert EFFECTS[promised](promised, tmp_path)


@each("program_environment")
def test_the_programs_environment(promised, monkeypatch):
    for command, variables in promised.items():
        for name in variables:
            monkeypatch.delenv(name, raising=False)
        result = igcdbg("run", "env") if command == "run" else in_gdb("run", arguments=["env"])
        expected = {f"{name}={value}" for name, value in variables.items()}
        assert not expected - set(result.stdout.splitlines())


# ---- GDB ----


def ask_about(commands):
    """`show user` fails for a command that no script has defined, even if GDB has its own."""
    return [f"show user {name.replace('_', ' ')}" for name in commands.split()]


def assert_defined(commands, result):
    assert result.stderr == ""
    assert result.stdout.count('User command "') >= len(commands.split())


@each("gdb", "commands")
def test_gdb_commands(promised):
    assert_defined(promised, in_gdb(*ask_about(promised)))


@each("gdb", "oneapi_commands")
def test_commands_for_gdb_oneapi(promised):
    commands = [f"source {BUILD}/igcdbg-oneapi.gdb", *ask_about(promised)]
    # A sanitized plugin would report GDB's own leaks.
    env = {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}
    result = run("gdb", "-nx", "-batch", *(f"-ex={line}" for line in commands), env=env)
    assert_defined(promised, result)


@each("gdb", "expressions")
def test_gdb_expressions(promised):
    prints = [f"print {expression}" for expression in promised.split()]
    program = ["--args", OPENCL_PYTHON, SAMPLES / "opencl_sum.py"]
    result = in_gdb("break opencl_sum.py:9", "run", *prints, arguments=program)
    assert re.findall(r"^\$\d+ = (.*)", result.stdout, re.MULTILINE) == ["0"] * len(prints)


# ---- Files ----


@each("installed")
def test_installed_names(promised, tmp_path):
    run("make", "-C", BUILD, "install", f"DESTDIR={tmp_path}", check=True, timeout=600)
    prefix = only(tmp_path, "**/bin/igcdbg").parent.parent
    assert not [name for name in promised.split() if not (prefix / name).is_file()]


@each("symbols")
def test_exported_symbols(promised):
    for plugin, symbols in promised.items():
        exported = run("nm", "--dynamic", "--defined-only", BUILD / plugin).stdout
        assert set(symbols.split()) <= set(exported.split())


@each_word("formats", "capture_versions")
def test_capture_version(promised):
    assert "identical" in output("run", "--replay", ROOT / f"tests/captures/version-{promised}.zip")


@each("formats", "script")
def test_script_format(promised, tmp_path):
    (tmp_path / "script.test").write_text(promised)
    result = igcdbg("test", tmp_path / "script.test", env={"SAMPLES": SAMPLES})
    assert result.returncode == 0, result.stdout + result.stderr
