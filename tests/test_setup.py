"""The script that gets IGC 2, and the rules by which a test may be left out."""

import os
import shutil
import signal
import sys

import pytest
from tools import NO_SHARED, ROOT, run

GET_IGC_2 = ROOT / "scripts/igcdbg-get-igc-2"

# Has one package, whose loader prints its arguments. Runs $AFTER_<COMMAND> last.
FAKE_APT = """\
#!/bin/bash -e
case $* in
indextargets*) echo "${MIRROR-file:/debian/}" ;;
*update*) eval "$AFTER_UPDATE" ;;
*install*)
    cd "${3%/*}"
    mkdir -p root/{DEBIAN,usr/bin,usr/lib/x86_64-linux-gnu,usr/include/level_zero}
    printf '%s: 1\\n' Package Version Architecture Maintainer Description >root/DEBIAN/control
    touch root/usr/bin/{ocloc-1.2,iga64} root/usr/include/level_zero/ze_api.h
    printf '#!/bin/sh\\necho "$3" "$4"; eval "$AFTER_RUN"' |
        install /dev/stdin root/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2
    dpkg-deb --build root "archives/${!#}_1.deb" ;;
esac
"""


@pytest.fixture
def get(tmp_path):
    """Runs the script against a stand-in for apt, with `tmp_path / "my data"` as data folder."""
    (tmp_path / "apt-get").write_text(FAKE_APT)
    (tmp_path / "apt-get").chmod(0o755)
    (tmp_path / "keys.gpg").touch()
    env = {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "TMPDIR": tmp_path,
        "XDG_DATA_HOME": tmp_path / "my data",
    }
    command = [GET_IGC_2, "--keyring", tmp_path / "keys.gpg"]
    return lambda *words, **variables: run(*command, *words, env={**env, **variables})


def test_a_copy_is_made_once_and_can_be_moved(get, tmp_path):
    assert get().returncode == 0
    again = get(AFTER_UPDATE="exit 1")
    assert (again.returncode, again.stdout, again.stderr) == (0, "", "")
    moved = (tmp_path / "my data/igcdbg/igc-2").rename(tmp_path / "else where")
    (tmp_path / "link").symlink_to(moved / "bin/ocloc")
    result = run(tmp_path / "link", "a b", env={"PATH": "/nonexistent"})
    assert result.stdout == f"{moved}/usr/bin/ocloc-1.2 a b\n"


def test_level_zeros_headers_have_their_own_folder(get, tmp_path):
    assert "--with-level-zero" in get("--level-zero", AFTER_UPDATE="exit 100").stderr
    assert get().returncode == get("--level-zero").returncode == 0
    assert get("--level-zero", AFTER_UPDATE="exit 1").returncode == 0
    assert sorted(os.listdir(tmp_path / "my data/igcdbg")) == ["igc-2", "level-zero"]
    assert (tmp_path / "my data/igcdbg/level-zero/include/level_zero/ze_api.h").exists()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_copy(get, tmp_path, ending):
    assert get(AFTER_RUN=f"kill -{ending:d} $PPID").returncode == -ending
    assert not (tmp_path / "my data/igcdbg/igc-2").exists()
    assert get().returncode == 0
    assert os.listdir(tmp_path / "my data/igcdbg") == ["igc-2"]


@pytest.mark.parametrize(
    "variables, cure",
    [
        ({"MIRROR": ""}, "--mirror URL"),
        ({"AFTER_UPDATE": "exit 100"}, "upgrade the package debian-archive-keyring"),
        ({"AFTER_RUN": "exit 1"}, "does not work here"),
    ],
)
def test_a_failure_names_the_cure_and_leaves_nothing(get, tmp_path, variables, cure):
    result = get(**variables)
    assert result.returncode == 2
    assert cure in result.stderr and "IGCDBG_OCLOC" in result.stderr
    assert os.listdir(tmp_path / "my data/igcdbg") == []


def test_a_folder_with_other_files_is_left_alone(get, tmp_path):
    assert "holds other files" in get(tmp_path).stderr
    assert (tmp_path / "apt-get").exists()


SKIPPING = """
import pytest
from tools import CONDA

def test_dumps(shared): pass
def test_compiler(igc2): pass
@pytest.mark.parametrize("gdb", [CONDA / "gdb-1", CONDA / "gdb-2"])
def test_gdb(gdb): pass
def test_plain(): pass
"""


@pytest.mark.parametrize(
    "ci, status, summary", [("", 0, "1 passed, 5 skipped"), ("true", 1, "1 skipped, 4 errors")]
)
def test_only_ci_fails_for_a_missing_dependency(tmp_path, ci, status, summary):
    tests = tmp_path / "clone/tests"
    tests.mkdir(parents=True)
    for name in ("conftest.py", "tools.py"):
        shutil.copy(ROOT / "tests" / name, tests)
    (tests / "test_a.py").write_text(SKIPPING)
    (tests / "test_b.py").write_text("import pytest\npytest.importorskip('no_such_module')")
    options = ["-q", "--continue-on-collection-errors"]
    result = run(sys.executable, "-m", "pytest", *options, cwd=tests, env={"CI": ci})
    assert result.returncode == status
    assert summary in result.stdout.splitlines()[-1]
    assert f"Left out 1, as each {NO_SHARED}:\n  test_a.py::test_dumps\n" in result.stdout
    assert ci or "micromamba:\n  test_a.py::test_gdb (2 cases)\n" in result.stdout
