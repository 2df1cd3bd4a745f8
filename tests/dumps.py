"""Fresh dumps from ocloc, made once and kept in build/dumps, and ways to read them with igcdbg."""

import fcntl
import hashlib
import json
import shutil
import signal
from pathlib import Path

from tools import ROOT, igcdbg, run

# The tests name lines of this text.
NESTED = """\
float inner(float x)
{
    return native_cos(native_sin(x) + x);
}

float middle(float x)
{
    float y = native_exp2(x);
    return inner(y) * y;
}

kernel void top(global float *data, int count)
{
    int i = get_global_id(0);
    float z = middle(data[i]);
    data[i] = native_sqrt(z) + count;
}

__attribute__((noinline)) int triple(int n)
{
    return 3 * n;
}

kernel void caller(global int *data)
{
    data[get_global_id(0)] = triple(data[get_global_id(0)]);
}
"""

SPILLING = f"""\
constant float table[4] = {{1, 2, 3, 4}};
kernel void spill(global float16 *a, int n)
{{
    int i = get_global_id(0);
    float16 {", ".join(f"v{k} = a[i + {k}]" for k in range(10))};
    for (int j = 0; j < n; j++) {{
        {" ".join(f"v{k} += v{(k + 1) % 10} * v{(k + 2) % 10};" for k in range(10))}
        v0 *= table[j & 3];
    }}
    a[i] = {" + ".join(f"v{k}" for k in range(10))};
}}
"""

UNOPTIMISED = "-g -cl-opt-disable"
COMMANDS = ["list", "scopes", "vars", "disasm", "dbg", "doctor"]


def build_once(key, build):
    """The folder for `key`, which `build` fills the first time."""
    folder = ROOT / "build" / "dumps" / hashlib.sha256(repr(key).encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            build(folder)
            (folder / "done").touch()
    return folder


def run_ocloc(folder, file, device="dg2", options="-g", ocloc="ocloc", extra=(), env=None):
    """Leaves IGC's files in `folder/dump` and ocloc's in `folder/out`."""
    (folder / "dump").mkdir(parents=True, exist_ok=True)
    arguments = ["-file", file, "-device", device, "-options", options, *extra]
    dumps = {"IGC_ShaderDumpEnable": 1, "IGC_DumpToCustomDir": folder / "dump", **(env or {})}
    result = run(ocloc, "compile", *arguments, "-out_dir", folder / "out", env=dumps)
    # One run in 256 of IGC 2's vector compiler aborts in exit(), when its files are whole.
    # driver/compiler/ocloc.c has the cause.
    aborted = result.returncode == -signal.SIGABRT and "pure virtual method called" in result.stderr
    if not (aborted and "-vc-codegen" in options):
        result.check_returncode()
    return folder / "dump"


def compile_dump(device="dg2", options="-g", source=NESTED, ocloc="ocloc", extra=(), env=None):
    """A folder with the source `k.cl`, IGC's files in `dump` and ocloc's in `out`."""

    def build(folder):
        (folder / "k.cl").write_text(source)
        run_ocloc(folder, folder / "k.cl", device, options, ocloc, extra, env)

    return build_once((device, options, source, str(ocloc), extra, env), build)


def copy_dump(folder, destination, suffixes=("",)):
    """Copies the dump's files that end with one of `suffixes`."""
    destination.mkdir(parents=True, exist_ok=True)
    for file in (folder / "dump").iterdir():
        if file.name.endswith(tuple(suffixes)):
            shutil.copyfile(file, destination / file.name)
    return destination


def only(folder: Path, pattern):
    (file,) = folder.glob(pattern)
    return file


def output(*arguments, **options):
    result = igcdbg(*arguments, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def rows(command, *arguments):
    """The JSON rows, without the fields that name the dump's files."""
    paths = {"dump", "file"} if command == "dbg" else {"dump"}
    found = json.loads(output(command, "--json", *arguments))
    return [{key: value for key, value in row.items() if key not in paths} for row in found]


def differences(*arguments):
    """The JSON rows of `diff`, whose exit status must agree with them."""
    result = igcdbg("diff", "--json", *arguments)
    found = json.loads(result.stdout)
    assert (result.returncode, result.stderr) == (any(row["status"] != "same" for row in found), "")
    return found


def listed_instructions(listing: Path):
    """IGC's instructions, with single spaces and no comments."""
    lines = (" ".join(line.split("//")[0].split()) for line in listing.read_text().splitlines())
    return [line for line in lines if line and not line.endswith(":")]
