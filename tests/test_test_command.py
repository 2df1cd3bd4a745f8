"""igcdbg test itself."""

import pytest
from tools import igcdbg

PASSING = """\
# A comment.
program: true

(gdb) print 6 * 7
$1 = 42
(gdb) printf "one\\n  two \\t three\\n!four\\n"
one
two ...ee
\\!four
!five
(gdb) set $x = 0
(gdb) while $x != 2
>  set $x = 2
>  echo looped\\n
>end
looped
(gdb) print nothing
No symbol ...
"""
FAILING = "program: true\n(gdb) print 6 * 7\n$1 = 41\n(gdb) print 2\n$2 = 2\n"


def write(folder, text, name="a.test", **options):
    path = folder / name
    path.write_text(text, **options)
    return path


@pytest.mark.parametrize(
    "text, newline",
    [
        (PASSING, "\n"),
        ("\ufeff" + PASSING, "\r\n"),
        (PASSING.replace("(gdb) ", "\t(gdb)\t")[:-1], "\n"),
    ],
)
def test_a_passing_script_as_editors_save_it(tmp_path, text, newline):
    path = write(tmp_path, text, 'odd "näme" $x.test', newline=newline)
    result = igcdbg("test", path)
    assert (result.returncode, result.stdout) == (0, f"TAP version 13\n1..1\nok 1 - {path}\n")


def test_a_failure_shows_expected_beside_actual_and_others_still_run(tmp_path):
    write(tmp_path, FAILING)
    write(tmp_path, PASSING, "b.test")
    result = igcdbg("test", "a.test", "b.test", cwd=tmp_path)
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[2:] == [
        "not ok 1 - a.test",
        "# a.test:3: this line was not printed",
        "# (gdb) print 6 * 7",
        "# expected | actual",
        "# > $1 = 41 | $1 = 42",
        "ok 2 - b.test",
    ]
    assert result.returncode == 1


@pytest.mark.parametrize(
    "body, cause",
    [
        ("(gdb) print 1\n!$1 = 1", "a.test:3: this line was printed, and must not be"),
        ("(gdb) echo a\\nb\\n\nb\na", "a.test:4: this line was not printed"),
        ("(gdb) frobnicate\n(gdb) print 1\n$1 = 1", "a.test:2: the command failed"),
        ("(gdb) quit\n(gdb) print 1\n$1 = 1", "a.test:2: GDB ended during this command"),
        ("(gdb) print 1", "a.test expects nothing"),
        ("timeout: 1\n(gdb) shell sleep 100\nawake", "a.test:3: timed out after 1 s"),
        ("options: --device gtx\n(gdb) print 1\n$1 = 1", "a.test: GDB did not start"),
    ],
)
def test_what_fails(tmp_path, body, cause):
    write(tmp_path, f"program: true\n{body}\n")
    result = igcdbg("test", "a.test", cwd=tmp_path)
    assert result.returncode == 1
    assert f"\nnot ok 1 - a.test\n# {cause}" in result.stdout


@pytest.mark.parametrize(
    "text, message",
    [
        ("program: true\nprint 1\n", "a.test:2: expected a setting"),
        ("\nprogramme: true\n", "a.test:2: 'programme' is not a setting"),
        ("program: true\ntimeout: soon\n", "a.test:2: the timeout must be"),
        ("program: true\n(gdb)\n", "a.test:2: a command must follow"),
        ("program: true $(touch made)\n", "a.test:1: put shell characters"),
        ("program: 'true\n", "a.test:1: a quote or a bracket is not closed"),
        ("program: true\nenv: A\n", "a.test:2: 'A' is not NAME=VALUE"),
        ("program: true\n\0", "a.test:2: this is not UTF-8 text"),
        ("program: true\n", "a.test:"),
    ],
)
def test_a_malformed_script(tmp_path, text, message):
    path = write(tmp_path, text)
    result = igcdbg("test", "--update", "a.test", cwd=tmp_path)
    assert result.returncode == 2
    assert message in result.stderr
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == text


def test_files_run_at_once_and_are_reported_in_order(tmp_path):
    """Each waits for the other, so one at a time they would time out."""
    for own, other in ("ab", "ba"):
        wait = f"shell touch {own}; until [ -e {other} ]; do sleep 0.05; done; echo met"
        write(tmp_path, f"program: true\ntimeout: 60\n(gdb) {wait}\nmet\n", f"{own}.test")
    result = igcdbg("test", "-j", 2, "a.test", "b.test", cwd=tmp_path)
    assert result.stdout.splitlines()[2:] == ["ok 1 - a.test", "ok 2 - b.test"]


def test_update_rewrites_only_what_failed(tmp_path):
    text = "# Kept.\n" + FAILING.replace("$2 = 2", "... 2\n# Kept too.")
    path = write(tmp_path, text, newline="\r\n")
    assert "ok 1 - a.test # updated" in igcdbg("test", "--update", "a.test", cwd=tmp_path).stdout
    assert path.read_bytes() == text.replace("41", "42").replace("\n", "\r\n").encode()
    assert igcdbg("test", path).returncode == 0


def test_update_fills_in_a_new_script(tmp_path):
    path = write(tmp_path, "program: true\n(gdb) run\n(gdb) echo !a 0x123456789\\n")
    assert igcdbg("test", "--update", path).returncode == 0
    assert path.read_text().splitlines()[2:] == [
        "[Inferior 1 (process ...) exited normally]",
        "(gdb) echo !a 0x123456789\\n",
        "\\!a 0x...",
    ]
    assert igcdbg("test", path).returncode == 0
