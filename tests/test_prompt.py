"""The ways by which commands reach GDB, and what the user's own settings do to them."""

import os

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
