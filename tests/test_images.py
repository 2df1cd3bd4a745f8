"""Images and samplers: their results, their API, and their place in reports and the debugger."""

import json
import re
import zipfile

import pytest
from tools import OPENCL_PYTHON, ROOT, igcdbg

pytestmark = pytest.mark.optimised_build

PROGRAMS = ROOT / "tests" / "programs"
BUGS = PROGRAMS / "image_bugs.py"
IMAGE = "(image2d_t, 8 x 4, RGBA FLOAT)"


def assert_all_pass(device, program):
    options = "--device", device, "--check-races"
    finished = igcdbg("run", *options, "--", OPENCL_PYTHON, program, timeout=600)
    assert finished.returncode == 0, finished.stderr
    expected = re.findall(r"^def (check_\w+)", program.read_text(), re.M)
    assert re.findall(r"^passed (\w+)", finished.stdout, re.M) == expected


# The first is bindful and uses the data port; the second is bindless and uses the load/store cache.
@pytest.mark.parametrize("device", ["skl", "bmg-igc2"], indirect=True)
def test_kernels_match_the_formulas(device):
    assert_all_pass(device, PROGRAMS / "image_kernels.py")


def test_the_api():
    assert_all_pass("dg2", PROGRAMS / "image_api.py")


@pytest.fixture(scope="module")
def captured(tmp_path_factory):
    path = tmp_path_factory.mktemp("images") / "images.zip"
    options = "--device", "dg2", "--check-races", "--capture", path
    return path, igcdbg("run", *options, "--", OPENCL_PYTHON, BUGS)


def test_a_write_outside_is_reported_and_dropped(captured):
    finished = captured[1]
    assert finished.returncode == 1
    assert "kernel shift: write of 16 bytes outside an image\n" in finished.stderr
    assert f"at texel (-1, 0) of argument 'to' {IMAGE}\n  in work item (0, 0)" in finished.stderr
    assert "image_bugs.py:16\n  4 times in this launch\n  in launch 2" in finished.stderr
    assert "first column 4.0 36.0 68.0 100.0 last column 28.0 60.0 92.0 124.0" in finished.stdout


def test_one_image_as_source_and_target_races(captured):
    race = rf"data race in global memory\n  at texel \(1, 0\) of argument 'from' {re.escape(IMAGE)}"
    assert re.search(race + r"\n(  .*\n)*  in launch 3", captured[1].stderr)
    assert "in launch 1" not in captured[1].stderr


def test_a_capture_replays(captured):
    finished = igcdbg("run", "--replay", captured[0])
    assert f"at texel (-1, 0) of argument 'to' {IMAGE}" in finished.stderr
    assert "3 launches" in finished.stdout + finished.stderr


def test_a_capture_with_an_impossible_image_is_refused(captured, tmp_path):
    with zipfile.ZipFile(captured[0]) as old, zipfile.ZipFile(tmp_path / "bad.zip", "w") as new:
        manifest = json.loads(old.read("manifest.json"))
        manifest["launches"][0]["arguments"][0]["image"]["extent"] = [8, 4, 2]
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "manifest.json" else old.read(name))
    finished = igcdbg("run", "--replay", tmp_path / "bad.zip")
    assert finished.returncode == 2
    assert "argument 0: axis 2 of an image2d_t must have 1 to 1 texels" in finished.stderr


def test_gdb_shows_images_and_goes_back_over_a_write():
    texel = "((float *)to.texels)[5]"
    commands = ["tbreak look", "run", "info args", "up", "print sampler", f"watch -l {texel}"]
    commands += ["continue", f"print {texel}", "reverse-continue", f"print {texel}"]
    words = [word for command in commands for word in ("-ex", command)]
    output = igcdbg(
        "gdb", "--device", "dg2", "-batch", *words, "--args", OPENCL_PYTHON, BUGS
    ).stdout
    assert "image = {width = 8, height = 4, order = CLK_RGBA, channel_type = CLK_FLOAT," in output
    assert "how = <optimized out>" in output
    assert "$1 = {normalized = false, addressing = CLK_ADDRESS_CLAMP_TO_EDGE, linear = f" in output
    assert re.search(r'"work item \(1, 0\)" hit .*watchpoint', output)
    assert re.findall(r"^\$[23] = (.*)", output, re.M) == ["5", "0"]
