"""Where a program's source is said to be. Each kernel has a fault on one line, which the compiler
or a report must name; `line_of` finds that line by its text."""

import json
import re
import textwrap

import pytest
from tools import NUMBA_PYTHON, OPENCL_PYTHON, igcdbg

HOST = """\
import re
import pyopencl as cl
context = cl.create_some_context(interactive=False)
queue, out = cl.CommandQueue(context), cl.Buffer(context, 0, 4)
def build(source):
    try:
        return cl.Program(context, source).build()
    except cl.Error as error:
        print(*re.search(r"(/.*:\\d+):\\d+: .*identifier '(\\w+)'", str(error)).groups()[::-1])
def launch(source):
    build(source).all_kernels()[0](queue, (1,), None, out)
def cell(name, text, scope={"build": build, "launch": launch, "__name__": "__main__"}):
    import linecache
    linecache.cache[name] = len(text), None, text.splitlines(True), name
    exec(compile(text, name, "exec"), scope)
"""

SPELLINGS = r'''
from host import build
build("""
#define ONE \
 1
kernel void k(global int *a) {
    a[0] = ONE +
        continued;
}""")
build("""kernel void k(global int *a) {\n\tprintf("\\n\x41\101\u00e9\N{BULLET}\");
/* a comment \
   that goes on
*/
#if 0
\n\n
#endif
    a[0] = escapes;
}""")
build(r"""
#define TWO \
 2
kernel void k(global int *a) { printf("\n");
    a[0] = raw;
}""")
build("kernel void k(global int *a)\n"  # it's a comment
      '{\n'

      u"    a[0] = adjacent;\n"
      "}")
build("kernel void k(global int *a) {"
      "    for (int i = 0;"
      "         i < 2; i++) { a[i] = 1; }"
      "    a[0] = one_line;"
      "}")
build(f"""\
kernel void k(global int *a) {{
    a[0] = braces;
}}""")
build(b"""kernel void k(global int *a) {
    a[0] = in_bytes;
}""".decode())
'''

TWICE = '''\
from host import build
import first, second
def never():
    build("""{0}""")
def argument():
    build("""{0}""")  # <- argument
A = """{1}"""
B = """{1}"""  # <- named
C = """{1}"""
def local():
    text = """{2}"""
    text = """{2}"""  # <- reassigned
    build(text)
    text = """{2}"""
def one(): return """{3}"""
def two(): return """{3}"""  # <- returned
class One:
    TEXT = """{4}"""
class Two:
    TEXT = """{4}"""  # <- member
    def run(self):
        build(self.TEXT)
SOURCE = """{5}"""
argument(), local(), Two().run()
build(B)
build(two())
build(second.SOURCE)
'''


def kernel(fault, lines="\n"):
    return f"kernel void k(global int *a) {{{lines}    a[0] = {fault};{lines}}}{lines}"


def write(folder, files):
    for name, text in {"host.py": HOST, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def places(folder, files, *command):
    """By the undeclared name: where the compiler said that it is. And what igcdbg said."""
    write(folder, files)
    finished = igcdbg("run", OPENCL_PYTHON, *(command or ["main.py"]), cwd=folder)
    assert finished.returncode == 0, finished.stderr
    found = dict(line.split(" ", 1) for line in finished.stdout.splitlines())
    kept = re.compile(rf".*/igcdbg-text/|{re.escape(str(folder))}/")
    return {name: kept.sub("", place) for name, place in found.items()}, finished.stderr


def line_of(text, mark):
    (number,) = [n for n, line in enumerate(text.splitlines(), 1) if mark in line]
    return number


@pytest.mark.parametrize("start, newline", [("", "\n"), ("\ufeff", "\r\n")])
def test_every_spelling_of_a_literal(tmp_path, start, newline):
    names = ["continued", "escapes", "raw", "adjacent", "one_line", "braces", "in_bytes"]
    expected = {name: f"main.py:{line_of(SPELLINGS, f' {name};')}" for name in names}
    assert places(tmp_path, {"main.py": start + SPELLINGS.replace("\n", newline)}) == (expected, "")


def test_the_frames_choose_between_equal_texts(tmp_path):
    names = ["argument", "named", "reassigned", "returned", "member", "imported"]
    texts = [kernel(name, " ") for name in names]
    main, module = TWICE.format(*texts), f'SOURCE = """{texts[5]}"""'
    expected = {name: f"main.py:{line_of(main, f'<- {name}')}" for name in names[:5]}
    files = {"main.py": main, "first.py": module, "second.py": module, "main_old.py": main}
    assert places(tmp_path, files) == (expected | {"imported": "second.py:1"}, "")


def test_a_choice_that_stays_open_is_told(tmp_path):
    text = kernel("either", " ")
    main = f'from host import build\nA = "{text}"\nB = "{text}"\nfor text in A,: pass\nbuild(text)'
    found, said = places(tmp_path, {"main.py": main})
    assert found == {"either": "main.py:2"}
    assert re.fullmatch(r"igcdbg: .* ambiguous: .*/main.py:2 and at .*/main.py:3\..*\n", said)


def test_the_file_that_was_read_counts_wherever_it_is(tmp_path):
    comment = "// caf\xe9\n"
    files = {
        "a/b/c/d/e/deep.txt": "\ufeff\n" + kernel("deep", "\r\n"),
        "kernels.cl": kernel("backed_up"),
        "a/kernels.cl": kernel("backed_up"),
        "a/kernels (copy).cl": kernel("backed_up"),
        "latin.cl": (comment + kernel("latin_file")).encode("latin-1"),
        "header.cl": "// A header that comes first.\nint f(void) { return in_header; }\n",
        "a/b/c/module.py": f'# coding: latin-1\nS = """{comment}{kernel("latin")}"""'.encode("l1"),
        "main.py": textwrap.dedent("""
            import pathlib
            from host import build
            from a.b.c.module import S
            build(S)
            build(pathlib.Path("a/b/c/d/e/deep.txt").read_text("utf-8-sig"))
            build(open("a/kernels.cl").read())
            build(open("latin.cl", encoding="latin-1").read())
            build("#define N 1\\n" + open("header.cl").read() + open("kernels.cl").read())
            build("int f(void)\\n{ return in_prefix; }\\n" + open("kernels.cl").read())
        """),
    }
    expected = {
        "latin": "a/b/c/module.py:4",
        "deep": "a/b/c/d/e/deep.txt:3",
        "backed_up": "a/kernels.cl:2",
        "latin_file": "latin.cl:3",
        "in_header": "header.cl:2",
        "in_prefix": "k-2/source.cl:2",
    }
    assert places(tmp_path, files) == (expected, "")


def test_files_that_are_joined_without_their_includes(tmp_path):
    files = {
        "first.cl": '/* One */\n#include "editor.h"\nint f(void)\n{ return in_first; }\n',
        "second.cl": "#include <a>\n\n#include <b>\n" + kernel("in_second"),
        "empty.h": "",
        "part.cl": '#include "empty.h"\n' + kernel("in_part") + "// The end\n",
        "template.cl": '#include "empty.h"\n\n' + kernel("1;\n    a[%d] = 2").replace(" k", " t"),
        "main.py": textwrap.dedent("""
            from host import build
            def read(name):
                return "".join(line for line in open(name) if not line.startswith("#include "))
            build(read("first.cl") + read("second.cl"))
            build(read("second.cl"))
            build(read("part.cl").replace("// The end", ""))
        """),
    }
    expected = {"in_first": "first.cl:4", "in_second": "second.cl:5", "in_part": "part.cl:3"}
    assert places(tmp_path, files) == (expected, "")
    write(tmp_path, {"main.py": 'import host\nhost.launch(open("template.cl").read() % 7)'})
    said = igcdbg("run", OPENCL_PYTHON, "main.py", cwd=tmp_path).stderr
    assert "t/source.cl:5, written at template.cl:5" in said


def test_the_folders_are_searched_once_and_only_without_evidence(tmp_path):
    """What `cat` reads, Python does not see. Only a new search could find a file that is new."""
    main = textwrap.dedent(f"""
        import subprocess
        from host import build
        def through_cat(name):
            open(name + ".cl", "w").write({kernel("%s")!r} % name)
            build(subprocess.getoutput(f"cat {{name}}.cl"))
        build({kernel("literal", " ")!r})
        through_cat("early")
        through_cat("late")
    """)
    expected = {"literal": "main.py:7", "early": "early.cl:2", "late": "k/source.cl:2"}
    assert places(tmp_path, {"main.py": main}) == (expected, "")


GENERATED = '''\
from host import launch
for index in 1, 2, 1:
    launch(f"""
// kernel void not_this(void)
__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void scale(global int *a) {{
    a[{index}] = 3;
}}""")
BODY = """kernel void shift(global %(type)s *a) {
    int value = 4;
    a[OFFSET] = value;
}"""
launch("#define OFFSET 5\\n" + BODY % {"type": "int"})
launch("kernel void packed(global int *a) {\\n  a[6] = 1;\\n}")
launch("#define ENTRY(name) kernel void named_%d\\n" % 7 + "ENTRY(x)(global int *a) { a[7] = 1; }")
'''


def test_generated_programs_have_names_of_their_own_and_are_quoted(tmp_path):
    write(tmp_path, {"main.py": GENERATED})
    command = ["--capture", "c.zip", OPENCL_PYTHON, "main.py"]
    expected = [
        ("scale at scale/source.cl:4, written at main.py:6", "a[1] = 3;"),
        ("scale at scale-2/source.cl:4, written at main.py:6", "a[2] = 3;"),
        ("shift at shift/source.cl:4, written at main.py:10", "a[OFFSET] = value;"),
        ("packed at packed/source.cl:2, written at main.py:13", "a[6] = 1;"),
        (
            "named_7 at named_7/source.cl:2, written at main.py:14",
            "ENTRY(x)(global int *a) { a[7] = 1; }",
        ),
    ]
    live = igcdbg("run", *command, cwd=tmp_path, env={"IGCDBG_CACHE_MIB": 0})
    for finished in live, igcdbg("run", "--replay", "c.zip", cwd=tmp_path):
        assert re.findall(r"#0 (.*)\n {6}(.*)", finished.stderr) == expected


def debug(folder, python, *commands, arguments=("main.py",), **settings):
    options = [word for command in commands for word in ("-ex", command)]
    return igcdbg("gdb", "-batch", *options, "--args", python, *arguments, cwd=folder, **settings)


def test_a_generated_program_is_reached_by_either_name(tmp_path):
    write(tmp_path, {"main.py": GENERATED.replace("launch(f", "0 and launch(f").replace("5", "0")})
    commands = ["break source.cl:3", "break shift/source.cl:4", "run", "continue", "print value"]
    shown = debug(tmp_path, OPENCL_PYTHON, *commands).stdout
    assert re.findall(r"Breakpoint (\d), shift .* at (.*)\n\d+\s+(.*)", shown) == [
        ("1", "shift/source.cl:3", "int value = 4;"),
        ("2", "shift/source.cl:4", "a[OFFSET] = value;"),
    ]
    assert "$1 = 4\n" in shown


def test_a_breakpoint_that_fits_no_generated_program_is_told_their_names(tmp_path):
    write(tmp_path, {"main.py": GENERATED.replace("launch(f", "0 and launch(f").replace("5", "0")})
    commands = ["break shfit/source.cl:3", "break packed/source.cl:4", "run"]
    shown = debug(tmp_path, OPENCL_PYTHON, *commands, "continue").stdout
    assert "code from shfit/source.cl. They came from: shift/source.cl, packed/source.cl" in shown
    assert "the last line of packed/source.cl with GPU code is 3" in shown


LINKED = """\
from host import cl, context, queue
parts = "int twice(int x) {\\n return 2 * x; }", "int twice(int); kernel void k() { twice(4); }"
objects = [cl.Program(context, part).compile() for part in parts]
cl.link_program(context, objects).k(queue, (1,), None)
"""


def test_a_linked_program_keeps_its_variables(tmp_path):
    write(tmp_path, {"main.py": LINKED})
    assert "twice (x=4)" in debug(tmp_path, OPENCL_PYTHON, "break twice", "run").stdout


def test_a_folder_whose_name_visa_escapes(tmp_path):
    source = "__attribute__((noinline)) int f(int x) { return x * x; }\n"
    source += "kernel void k(global int *a) { *a = f(*a); }"
    path = tmp_path / "l'été" / "main.py"
    write(path.parent, {"main.py": f'from host import *\nbuild("""{source}""")'})
    igcdbg("run", "--dump-dir", tmp_path / "dump", OPENCL_PYTHON, path)
    scopes = json.loads(igcdbg("scopes", "--json", tmp_path / "dump").stdout)
    assert [scope["call_file"] for scope in scopes] == [None, str(path)]


def test_opencl_in_cells(tmp_path):
    text = f'SOURCE = """\n{kernel("a[9]")}"""\n'
    main = f"""from host import cell
cell("<ipython-input-1-0a>", {text!r})
cell("/tmp/ipykernel_0/22.py", "# edited\\n" + {text!r})
cell("<ipython-input-3-0c>", "launch(SOURCE)")
"""
    write(tmp_path, {"main.py": main})
    finished = debug(tmp_path, OPENCL_PYTHON, "break 22.py:4", "run", "list 1,2", "continue")
    assert re.search(r"Breakpoint 1, k .* at 22.py:4\n", finished.stdout)
    assert '1\t# edited\n2\tSOURCE = """\n' in finished.stdout
    said = finished.stdout + finished.stderr
    assert "#0 k at 22.py:4\n      a[0] = a[9];\n" in said and "ambiguous" not in said
    assert "<module> at <ipython-input-3-0c>:1\n      launch(SOURCE)\n" in said


def test_numba_in_cells(tmp_path):
    main = """import linecache
def cell(name, text):
    linecache.cache[name] = len(text), None, text.splitlines(True), name
    exec(compile(text, name, "exec"), globals())
cell("/tmp/ipykernel_0/11.py", '''import dpnp, numba_dpex as dpex
@dpex.device_func
def triple(x):
    y = 3 * x
    return y
''')
cell("<ipython-input-2-0b>", '''@dpex.kernel
def fill(item, a):
    i = item.get_id(0)
    a[i + 4] = triple(i + 2)
dpex.call_kernel(fill, dpex.Range(1), dpnp.empty(4))
''')
"""
    write(tmp_path, {"main.py": main})
    commands = ["break <ipython-input-2-0b>:4", "break 11.py:5", "run", "list 2,2", "continue"]
    finished = debug(tmp_path, NUMBA_PYTHON, *commands, "print y", "continue")
    assert "\n4\t    a[i + 4] = triple(i + 2)\n2\tdef fill(item, a):\n" in finished.stdout
    assert "11.py:5\n5\t    return y\n$1 = 6\n" in finished.stdout
    quoted = "#0 fill at <ipython-input-2-0b>:4\n      a[i + 4] = triple(i + 2)\n"
    assert quoted in finished.stdout + finished.stderr


BINARY = f'''\
import os, host, pyopencl as cl
if not os.path.exists("k.bin"):
    open("k.bin", "wb").write(host.build("""
{kernel("a[9]")}""").binaries[0])
program = cl.Program(host.context, host.context.devices, [open("k.bin", "rb").read()]).build()
program.k(host.queue, (1,), None, host.out)
'''


def test_a_program_from_a_binary_has_its_lines(tmp_path):
    def place(**env):
        finished = igcdbg("run", OPENCL_PYTHON, "main.py", cwd=tmp_path, env=env)
        return re.search("#0 k at (.*)", finished.stderr)[1]

    write(tmp_path, {"main.py": BINARY})
    assert place() == "main.py:5"
    # From the zebin alone, in a later process.
    assert place(IGCDBG_CACHE_MIB=0) == "main.py:5"
    write(tmp_path, {"main.py": "\n\n" + BINARY})
    assert place() == "main.py:7"


LINKED_BINARY = '''\
import os, sys, pyopencl as cl
from host import context, queue, out
PARTS = ["""typedef struct { int a[16]; } big;
__attribute__((noinline)) void f(big b, global int *a) { b.a[*a & 15] = 1;
    a[9] = b.a[3]; }
kernel void k(global int *a) { big b = {{*a}}; f(b, a); }""", "kernel void other() {}"]
if not os.path.exists("k.bin"):
    objects = [cl.Program(context, part).compile() for part in PARTS[: int(sys.argv[1])]]
    open("k.bin", "wb").write(cl.link_program(context, objects).binaries[0])
cl.Program(context, context.devices, [open("k.bin", "rb").read()]).build().k(queue, (1,), None, out)
'''


@pytest.mark.parametrize("parts, cache_mib", [(2, 1024), (1, 0)])
def test_the_binary_of_linked_or_repaired_code_has_its_lines(tmp_path, parts, cache_mib):
    write(tmp_path, {"main.py": LINKED_BINARY})
    env = {"IGCDBG_CACHE_MIB": cache_mib}
    for _ in range(2):
        finished = igcdbg("run", OPENCL_PYTHON, "main.py", parts, cwd=tmp_path, env=env)
        assert "#0 f at main.py:5\n" in finished.stderr


def test_pyopencls_own_cache_keeps_debugging_builds_apart(tmp_path):
    source = "kernel void k(global int *a) {\n    int unused = 5;\n    a[0] = 1;\n}"
    write(
        tmp_path,
        {
            "main.py": f'import os\ndel os.environ["PYOPENCL_NO_CACHE"]\n'
            f'from host import launch\nlaunch("""{source}""")'
        },
    )
    env = {"XDG_CACHE_HOME": tmp_path / "caches"}
    assert igcdbg("run", OPENCL_PYTHON, "main.py", cwd=tmp_path, env=env).returncode == 0
    for _ in range(2):
        commands = "break main.py:6", "run", "print unused"
        assert "$1 = 5\n" in debug(tmp_path, OPENCL_PYTHON, *commands, env=env).stdout
    assert len(list(tmp_path.glob("caches/pyopencl/*/*/binary"))) == 2


def test_each_compiler_and_setting_has_a_driver_version_of_its_own(tmp_path, igc2):
    write(tmp_path, {"main.py": "import host\nprint(host.context.devices[0].driver_version)"})
    settings = [{}, {}, {"IGCDBG_OCLOC": igc2}, {"IGC_FunctionControl": 1}, {"IGCDBG_TRAPS": 0}]
    plain, *versions = (
        igcdbg("run", OPENCL_PYTHON, "main.py", cwd=tmp_path, env=env).stdout for env in settings
    )
    assert plain == versions[0] and len(set(versions)) == 4
