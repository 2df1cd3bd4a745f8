"""Each launch's number, and the Python frames that made it."""

import json
import re
import zipfile

import pytest
from tools import NUMBA_PYTHON, OPENCL_PYTHON, ROOT, igcdbg, run

PROGRAM = ROOT / "tests/programs/launch_sites.py"


def origins(output):
    """For each kernel that is reported: the launch's number, and its frames with their text."""
    report = r"^igcdbg: kernel (\w+):.*\n(?:  .*\n)*?  in launch (\d+).*\n((?:    .*\n)*)"
    frame = r"^    (\S+) at (.*):(\d+)\n(?:      (.*)\n)?"
    return {
        kernel: (int(number), re.findall(frame, frames, re.MULTILINE))
        for kernel, number, frames in re.findall(report, output, re.MULTILINE)
    }


@pytest.fixture(scope="module")
def captured(tmp_path_factory):
    capture = tmp_path_factory.mktemp("origin") / "sites.zip"
    helper = capture.with_name("helper.so")
    assert run("cc", "-shared", "-fPIC", "-o", helper, PROGRAM.with_suffix(".c")).returncode == 0
    finished = igcdbg("run", "--capture", capture, OPENCL_PYTHON, PROGRAM, helper, cwd="/")
    assert finished.returncode == 1, finished.stderr
    return finished, capture


@pytest.mark.smoke
def test_reports_have_the_frames_that_pythons_traceback_has(captured):
    finished, _ = captured
    expected = {
        kernel: (number, [tuple(frame) for frame in frames])
        for kernel, (number, frames) in json.loads(finished.stdout).items()
    }
    assert len(expected) == 8
    assert origins(finished.stderr) == expected


def test_a_replay_reports_the_same(captured):
    finished, capture = captured
    assert origins(igcdbg("run", "--replay", capture, cwd="/").stderr) == origins(finished.stderr)


@pytest.mark.parametrize(
    "change, complaint",
    [
        ({"launch": 0}, "'launch' is 0"),
        ({"frames": 3}, "'frames' must be a list"),
        ({"frames": [{"file": "a.py"}]}, "launch 1: frame 0: "),
    ],
)
def test_a_capture_with_a_bad_origin_is_refused(captured, tmp_path, change, complaint):
    with zipfile.ZipFile(captured[1]) as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        manifest = json.loads(good.read("manifest.json"))
        manifest["launches"][0] |= change
        bad.writestr("manifest.json", json.dumps(manifest))
        for name in set(good.namelist()) - {"manifest.json"}:
            bad.writestr(name, good.read(name))
    finished = igcdbg("run", "--replay", tmp_path / "bad.zip")
    assert finished.returncode == 2 and complaint in finished.stderr


def test_launches_that_libraries_make_from_compiled_code(tmp_path):
    (tmp_path / "host.py").write_text(
        "import dpnp, numba_dpex as dpex\n"
        "@dpex.kernel\n"
        "def overrun(item, a):\n"
        "    a[item.get_id(0) + 1] = 1\n"
        "def launch(a):\n"
        "    dpex.call_kernel(overrun, dpex.Range(4), a)\n"
        "a = dpnp.arange(4)\n"
        "launch(a)\n"
    )
    finished = igcdbg("run", "--capture", "c.zip", NUMBA_PYTHON, "host.py", cwd=tmp_path)
    frames = [
        ("launch", "host.py", "6", "dpex.call_kernel(overrun, dpex.Range(4), a)"),
        ("<module>", "host.py", "8", "launch(a)"),
    ]
    assert origins(finished.stderr) == {"overrun": (2, frames)}
    first = json.loads(zipfile.ZipFile(tmp_path / "c.zip").read("manifest.json"))["launches"][0]
    assert [frame["text"] for frame in first["frames"]] == ["a = dpnp.arange(4)"]
