"""igcdbg gdb --dump: a dump is browsed with no program."""

import shutil

import pytest
from tools import OPENCL_PYTHON, ROOT, igcdbg

BROWSE = """\
(gdb) list kernels.cl:48,48
48 int product = left * right;
(gdb) info line kernels.cl:48
Line 48 of "kernels.cl" starts at address 0x... <times+...
(gdb) info scope times
Symbol left is ...
Symbol product is ...
!Symbol result ...
(gdb) info functions ^[ft]
52: ...factorials(...
46: ...times(int, int);
!...fractions...
(gdb) disassemble times
GPU code of times:
kernels.cl:48 int product = left * right;
0x... mul ...
0x... ret ...
(gdb) disassemble 0x20000000,+8
0x20000000 <+0x0000> ...
!0x20000010...
"""


@pytest.fixture(scope="module")
def dumped(tmp_path_factory):
    """A folder with sources and, in "dump", what IGC made of them."""
    folder = tmp_path_factory.mktemp("program")
    for name in ("kernels.py", "kernels.cl"):
        shutil.copy(ROOT / "tests" / "gdb" / name, folder)
    options = ["-batch", "-ex", "run", "--dump-dir", "dump"]
    assert (
        igcdbg("gdb", *options, "--args", OPENCL_PYTHON, "kernels.py", cwd=folder).returncode == 0
    )
    return folder


def assert_script_passes(folder, options, body):
    (folder / "a.test").write_text(f"options: {options}\n{body}")
    result = igcdbg("test", folder / "a.test")
    assert result.returncode == 0, result.stdout


def test_a_kernel_of_a_dump(dumped):
    assert_script_passes(dumped, "--dump dump --kernel factorials", BROWSE)


def test_a_moved_dump_with_an_odd_name(dumped, tmp_path):
    shutil.copytree(dumped / "dump", tmp_path / 'a "b"\n|c')
    assert_script_passes(tmp_path, "--dump . --kernel factorials", BROWSE)


def test_the_dump_of_2021(shared, tmp_path):
    for path in (shared / "dumps" / "dppy-2021").glob("OCL_*"):
        shutil.copy(path, tmp_path)
    body = """\
        (gdb) list sum.py:17,18
        17 i = dppy.get_global_id(0)
        18 c[i] = kernel_sum(a[i], b[i])
        (gdb) disassemble
        GPU code of data_parallel_sum:
        ...EOT...
    """
    assert_script_passes(tmp_path, "--dump .", body)


@pytest.mark.parametrize(
    "arguments, message",
    [(["--dump", "nowhere"], "nowhere"), (["--dump", ".", "python"], "--dump takes no program")],
)
def test_bad_usage(tmp_path, arguments, message):
    result = igcdbg("gdb", "-batch", *arguments, cwd=tmp_path)
    assert result.returncode == 2
    assert message in result.stderr
