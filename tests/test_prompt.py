"""The ways by which commands reach GDB, and what the user's own settings do to them."""

import os
import re

import pexpect
import pytest
from tools import IGCDBG, OPENCL_PYTHON, OTHER_GDBS, ROOT, igcdbg

PROGRAM = ["--args", OPENCL_PYTHON, ROOT / "tests/gdb/kernels.py", "factorials"]
STOP = "break kernels.cl:58 if n > 3 and result // 5 == 24"
each_gdb = pytest.mark.parametrize(
    "gdb", ["gdb", *OTHER_GDBS], ids=lambda gdb: gdb if gdb == "gdb" else gdb.parent.parent.name
)


def session(*commands, options=("-nx",), program=PROGRAM, **more):
    words = [word for command in commands for word in ("-ex", command)]
    result = igcdbg("gdb", "-batch", *options, *words, *program, **more)
    return result.stdout + result.stderr


@each_gdb
def test_python_in_a_terminal(gdb):
    arguments = [str(word) for word in ("gdb", "--gdb", gdb, "-nx", *PROGRAM)]
    env = {**os.environ, "TERM": "dumb"}
    terminal = pexpect.spawn(str(IGCDBG), arguments, env=env, encoding="utf-8", timeout=60)

    def answer(line):
        terminal.sendline(line)
        terminal.expect_exact("(gdb) ")
        return terminal.before

    terminal.expect_exact("(gdb) ")
    assert "No source file" not in answer(STOP)
    for line in ("commands", "print result // 7"):
        terminal.sendline(line)
        terminal.expect_exact("\n>")
    answer("end")
    assert "$1 = 17" in answer("run")
    assert "$2 = (5, 120)" in answer("p (n, result)[:]")
    assert "$3 = (5, 120)" in answer("")
    history = answer("show commands")
    assert "p (n, result)[:]" in history and "in-python" not in history
    terminal.terminate(force=True)


def test_python_through_a_pipe_and_nested_files(tmp_path):
    (tmp_path / "outer.gdb").write_bytes(b"source inner file.gdb\r\nrun\r\n")
    (tmp_path / "inner file.gdb").write_text(
        f"{STOP}\ndefine half\nprint $arg0 \\\n// 2\nend\ndocument half\nprint it\nend\n"
    )
    lines = "source outer.gdb\nhalf result\nhelp half\nprint not n\n"
    output = igcdbg("gdb", "-nx", *PROGRAM, input=lines, cwd=tmp_path).stdout
    assert "$1 = 60" in output and "$2 = False" in output
    assert "(gdb) print it\n" in output


def test_piped_input_is_the_programs_while_an_option_runs_it():
    program = ["--args", OPENCL_PYTHON, "-c", "import os; print(os.read(0, 5))"]
    output = igcdbg("gdb", "-nx", "-ex", "run", *program, input="data\nprint 7 ** 3\n").stdout
    assert "b'data\\n'" in output and "343\n" in output, output
    output = igcdbg("gdb", "-nx", "-ex", "if 1", *program, input="print 7 ** 3\nend\n").stdout
    assert "343\n" in output, output


def test_saved_breakpoints_load_again(tmp_path):
    session(STOP, "run", "save breakpoints saved", cwd=tmp_path)
    assert "$1 = 120" in session("source saved", "run", "print result", cwd=tmp_path)


@each_gdb
def test_the_users_hooks_and_settings(gdb, tmp_path):
    (tmp_path / ".gdbinit").write_text(
        "set radix 16\nset non-stop on\nset breakpoint pending off\n"
        "define hook-stop\nif 1\necho my stop\\n\nend\nend\n"
    )
    (tmp_path / "hooks.gdb").write_text("define hook-next\necho my next\\n\nend\n")
    commands = ["source hooks.gdb", "break kernels.cl:58 if n == 5", "run", "run", "next"]
    commands += ["pp 1 + 2 + 3 + 4 + 5 + 6 + n", "continue"]
    output = session(*commands, options=["--gdb", gdb], cwd=tmp_path, env={"HOME": tmp_path})
    assert output.count("my stop") == 4 and output.count("my next") == 1, output
    assert "59\t" in output and "\n26\n" in output and "exited normally" in output
    assert "Redefine" not in output and "rror" not in output


def test_errors_name_no_file_of_ours():
    output = session(STOP, "run", "print-array (void*)in 3", "print 1 +", "lanes/q n", "watch oops")
    assert 'No symbol "oops"' in output and "syntax error" in output
    assert "/proc" not in output and "sourced" not in output


def test_control_characters_are_escaped(tmp_path):
    script = tmp_path / "odd\x1b[2J.py"
    script.write_text(
        "import pyopencl as cl\n"
        "context = cl.create_some_context(interactive=False)\n"
        'program = cl.Program(context, """\n'
        "kernel void k(global int *a) {\n"
        "    a[0] = 1; // \x1b]0;title\x07 \x9b2J\n"
        '}""").build()\n'
        "buffer = cl.Buffer(context, 0, 4)\n"
        "program.k(cl.CommandQueue(context), (1,), None, buffer).wait()  # \x1b[31m\n"
    )
    program = ["--args", OPENCL_PYTHON, script]
    output = session("list 5,5", "break k", "run", "list", "bt", "info source", program=program)
    assert output.count(r"a[0] = 1; // \x1b]0;title\x07 \x9b2J") == 3, output
    assert not {"\x1b", "\x07", "\x9b"} & set(output)


STRINGS = r'''import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
program = cl.Program(context, """
kernel void k(global char *s) {
    int i = get_global_id(0) + 14;
    struct { global char *p; char tag[4]; } q = {s, {'x', ' ', ' ', 'y'}};
    s[i] = q.tag[i & 1] + q.p[0];
}""").build()
text = np.frombuffer(b"hello".ljust(32, b"\0"), np.uint8)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=text)
program.k(cl.CommandQueue(context), (4,), None, buffer).wait()
'''


@each_gdb
def test_what_gdb_accepted_keeps_its_meaning(gdb, tmp_path):
    (tmp_path / "k.py").write_text(STRINGS)
    commands = [r'dprintf k.py:7,"<%s|%s>\n", s, q.tag', r'dprintf k.py:7,"at %#lx\n", q.p']
    commands += ["condition 1 i == 14", "condition 2 i == 15"]
    commands += ["set input-radix 16", "break k.py:7 if i == 10", "set input-radix 0xa", "run"]
    commands += ["print i", r'printf "[%s]\n", s', "print/x(i) + 7 / 2", "print i +\n1"]
    commands += ["shell exit 3", "info breakpoints", "print $_shell_exitcode"]
    commands += ["set $arg1 = 7", "print $arg1", "output/x s"]
    options = ["--gdb", gdb, "-nx"]
    output = session(
        *commands, options=options, program=["--args", OPENCL_PYTHON, "k.py"], cwd=tmp_path
    )
    assert "Dprintf 1 (k.py:7," in output and "symbol" not in output, output
    assert output.count("<hello|x  y>\n") == 1 and "[hello]\n" in output, output
    (address,) = re.findall(r"^at (0x\w+)$", output, re.MULTILINE)
    assert output.count(address) >= 2
    for line in ("$1 = 16", "$2 = 0x13\nIn Python: 19.5", "$3 = 17", "$4 = 3", "$5 = 7"):
        assert f"{line}\n" in output, output


def test_a_watchpoint_of_an_earlier_run_hides_no_new_one():
    start = ["tbreak kernels.cl:57 if n == 5", "run"]
    output = session(*start, "watch result // 2", *start, "watch result ** 3", "continue")
    assert '("result ** 3")\n\nOld value = 1\nNew value = 8\n' in output, output
    assert output.count("New value") == 1, output
