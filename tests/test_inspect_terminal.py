"""How the commands that read dumps behave on a terminal and in a pipe, and their help."""

import os
import re
import subprocess

import pexpect
import pytest
from dumps import COMMANDS, compile_dump, output
from tools import IGCDBG, ROOT, run


def on_terminal(*arguments, **variables):
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    words = [str(word) for word in arguments]
    return pexpect.spawn(str(IGCDBG), words, env=environment, encoding="utf-8").read()


def test_colour_only_on_a_terminal():
    dump = compile_dump() / "dump"
    plain = output("list", dump).replace("\n", "\r\n")
    coloured = on_terminal("list", dump)
    assert "\x1b[36mtop\x1b[m" in coloured
    assert re.sub(r"\x1b\[\d*m", "", coloured) == plain
    assert on_terminal("list", dump, NO_COLOR="1") == plain


def test_columns_are_aligned():
    heading, *lines = output("list", compile_dump() / "dump").splitlines()
    assert {line.index("dg2") for line in lines} == {heading.index("DEVICE")}
    assert {line.index("dwarf") for line in lines} == {heading.index("DEBUG")}


@pytest.mark.parametrize("command", COMMANDS)
def test_closed_pipe_is_quiet_and_a_full_disk_is_not(command):
    words = [IGCDBG, command, compile_dump() / "dump"]
    reader, writer = os.pipe()
    os.close(reader)
    # Python ignores SIGPIPE, and here its child inherits that.
    closed = subprocess.run(words, stdout=writer, stderr=subprocess.PIPE, restore_signals=False)
    os.close(writer)
    assert closed.stderr == b""
    with open("/dev/full", "w") as full:
        failed = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert failed.returncode == 2
    assert "cannot write the output" in failed.stderr


def test_every_command_has_examples_and_is_in_the_man_page():
    page = (ROOT / "docs/igcdbg.1").read_text()
    commands = re.findall(r"^  ([a-z]+) ", output("--help"), re.MULTILINE)
    assert set(COMMANDS) < set(commands)
    for command in commands:
        assert re.search(rf"^\.B[RI] {command} ", page, re.MULTILINE), command
        assert "Example" in output(command, "--help")
    assert run("groff", "-man", "-ww", "-z", ROOT / "docs/igcdbg.1").stderr == ""


def complete(*words):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _igcdbg "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    return run("bash", "-c", script, "-", ROOT / "cli/igcdbg.bash", IGCDBG, *words).stdout.split()


def test_completion():
    assert complete("sc") == ["scopes"]
    assert complete("da") == ["dap"]
    assert complete("scopes", "--f") == ["--frames"]
    assert complete("run", "--device", "d") == ["dg2"]
    assert complete("vars", compile_dump() / "dump", "--kernel", "") == ["top", "caller"]
