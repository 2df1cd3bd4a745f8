"""--check-nan. The programs say in comments what each line makes, worked out by hand."""

import json
import re

import pytest
from tools import NUMBA_PYTHON, OPENCL_PYTHON, ROOT, TRITON_PYTHON, igcdbg

PROGRAMS = ROOT / "tests/programs"
OPENCL = ["--", OPENCL_PYTHON, PROGRAMS / "nans.py"]
HAS_NO_DOUBLES = {"tgllp", "dg2"}


def reports(tmp_path, *arguments):
    path = tmp_path / "reports.json"
    finished = igcdbg("run", "--check-nan", "--report-json", path, *arguments)
    assert finished.returncode == 1 and "Traceback" not in finished.stderr, finished.stderr
    return finished, json.loads(path.read_text())["reports"]


def told(report):
    """The line, and the operation with its operands."""
    assert report["kind"] == "nan"
    return report["frames"][0]["line"], report["text"].splitlines()[0].partition(" is made: ")[2]


def commented(path, pattern):
    lines = enumerate(path.read_text().splitlines(), 1)
    return {(n, *found.groups()) for n, line in lines if (found := re.search(pattern, line))}


def expected_in_opencl(device="pvc"):
    expected = commented(PROGRAMS / "nans.cl", r"// (\d+): (.*)")
    return {
        (line, operation, int(item))
        for line, item, operation in expected
        if "log10" not in operation or device not in HAS_NO_DOUBLES
    }


def found_in(found):
    return {(*told(report), report["work_item"]["global_id"][0]) for report in found}


@pytest.mark.parametrize(
    "device, options", [("bmg-igc2", []), ("tgllp", ["-cl-opt-disable"])], indirect=["device"]
)
def test_each_nan_that_is_made_and_stored_has_one_report(tmp_path, device, options):
    _, found = reports(tmp_path, "--device", device, *OPENCL, *options)
    assert found_in(found) == expected_in_opencl(device)
    assert len(found) == len(expected_in_opencl(device))


def test_the_check_changes_no_result_and_tells_the_way_to_memory(tmp_path):
    checked, found = reports(tmp_path, "--check-races", *OPENCL)
    assert found_in(found) == expected_in_opencl()
    assert checked.stdout == igcdbg("run", *OPENCL).stdout
    by_kernel = {report["kernel"]: report for report in found}
    assert "it becomes a NaN at " in by_kernel["overflows_then_divides"]["text"]
    assert ":44: inf / inf = nan\n" in by_kernel["overflows_then_divides"]["text"]
    assert by_kernel["overflows_then_divides"]["count"] == 16
    assert ":75 in work item (56)" in by_kernel["through_local"]["text"]
    assert by_kernel["through_local"]["object"]["offset"] == 56 * 4
    assert by_kernel["shares_elements"]["count"] == 5
    assert "the line also makes: sqrt(-1) = nan, in 10 " in by_kernel["has_two_causes"]["text"]


def test_a_capture_replays_them_and_suppressions_take_them(tmp_path):
    assert igcdbg("run", "--capture", tmp_path / "c.zip", *OPENCL).returncode == 0
    (tmp_path / "known").write_text("nan kernel=takes_*\n")
    _, found = reports(tmp_path, "--suppress", tmp_path / "known", "--replay", tmp_path / "c.zip")
    suppressed = {22, 28, 33, 38}
    assert found_in(found) == {one for one in expected_in_opencl() if one[0] not in suppressed}


def test_raise_makes_it_an_exception():
    finished = igcdbg("run", "--check-nan", "--raise", *OPENCL)
    assert "Traceback" in finished.stderr and "0.5 / 0 = inf" in finished.stderr


def test_long_groups_and_many_groups(tmp_path):
    finished, found = reports(tmp_path, "--", OPENCL_PYTHON, PROGRAMS / "nans_long.py")
    assert found_in(found) == {
        (11, "sqrt(-1) = nan", 40),
        (21, "3e+38 * 2 = inf", 999_999),
        (28, "sqrt(-2) = nan", 100),
    }
    note = r"kernel (\w+): .* are inputs or constants; (\d+) work-groups .* went untraced"
    [(kernel, untraced)] = re.findall(note, finished.stderr)
    assert kernel == "doubles" and 0 < int(untraced) < 1_000_000 // 64


@pytest.mark.parametrize(
    "device, python, program",
    [("bmg-igc2", TRITON_PYTHON, "triton/nans.py"), ("pvc", NUMBA_PYTHON, "nans_numba.py")],
    indirect=["device"],
)
def test_python_kernels(tmp_path, device, python, program):
    _, found = reports(tmp_path, "--device", device, "--", python, PROGRAMS / program)
    assert {told(report) for report in found} == commented(PROGRAMS / program, r"  # (.* = .*)")
