"""igcdbg crosscheck. Lines come from the programs' own comments, and values from NumPy."""

import json
import re
import shlex
import zipfile

import numpy as np
import pytest
from planting import Garden, plant_many
from test_opencl import PROGRAMS
from tools import IGCDBG, NUMBA_PYTHON, OPENCL_PYTHON, ROOT, SAMPLES, igcdbg, run

TWO_BUILDS = PROGRAMS / "two_builds.py"
UNTOUCHED = {"IGCDBG_TRAPS": 0}


def line_of(words):
    text = TWO_BUILDS.read_text()
    return text[: text.index(words)].count("\n") + 1


def crosscheck(folder, *arguments, **options):
    """Returns how it ended, and the reports of each kind."""
    result = igcdbg("crosscheck", "--report-json", folder / "reports.json", *arguments, **options)
    reports = {}
    for report in json.loads((folder / "reports.json").read_text())["reports"]:
        reports.setdefault(report["kind"], []).append(report)
    return result, reports


def two_builds(folder, *names, options=(), **more):
    return crosscheck(
        folder, "--device", "tgllp", *options, OPENCL_PYTHON, TWO_BUILDS, *names, **more
    )


def summary(result):
    return re.search("crosscheck of .*", result.stderr)[0]


def test_a_miscompile_is_named_captured_and_opened_in_the_debugger(tmp_path):
    capture = tmp_path / "it's a bug.zip"
    result, reports = two_builds(tmp_path, "shifting", options=["--capture", capture])
    (report,) = reports["mismatch"]
    words = np.random.default_rng(0).random(256, np.float32).view(np.uint32)
    joined = (int(words[1]) << 1 | int(words[3]) >> 31) & 0xFFFFFFFF
    details = report["details"]
    assert (result.returncode, report["kernel"], details["cause"]) == (1, "shifting", "miscompile")
    assert (details["element"], details["reference_value"]) == ("out[0].y", str(joined + 3))
    assert (details["variable"], details["first_reference_value"]) == ("joined.y", str(joined))
    assert int(details["value"]) == int(details["first_value"]) + 3
    assert report["frames"][0]["line"] == line_of("IGC 1 computes only")
    assert report["work_item"]["global_id"] == [0] and " add " in details["instructions"]

    with zipfile.ZipFile(capture) as archive:
        (launch,) = json.loads(archive.read("manifest.json"))["launches"]
        kept = np.frombuffer(archive.read(launch["memory"][0]["before"]), np.uint32)
    # The first work-group reads 65 pairs of words.
    assert launch["group"] == 0 and (kept[:130] == words[:130]).all() and not kept[130:].any()
    assert "identical (" in igcdbg("run", "--replay", capture).stdout
    _, again = crosscheck(tmp_path, "--replay", capture)
    assert again["mismatch"][0]["details"] == details

    _, *command = shlex.split(re.search("igcdbg gdb .*", result.stderr)[0])
    session = igcdbg(*command, "-batch", "-ex", "work-item", "-ex", "work-item 64")
    assert re.search(rf"shifting .*two_builds.py:{line_of('IGC 1 computes')}\b", session.stdout)
    assert "not in the one work-group that was captured" in session.stdout + session.stderr


def test_rounding_and_order_raise_no_alarm(tmp_path):
    rounded = "cancelling", "escaping", "floats_in_bytes", "compensating"
    result, reports = two_builds(tmp_path, *rounded, "compacting", "by_sub_group", "stateful")
    assert (result.returncode, reports) == (0, {})
    assert summary(result).endswith(
        "9 launches: 4 the same, 4 the same but for rounding, "
        "1 the same but for the order of atomics"
    )
    # 5 + 11 * 3, with the state that each launch leaves: 38 + 11 * 5, and 93 + 11 * 3.
    assert result.stdout.endswith("stateful 126\n")
    exact, reports = two_builds(tmp_path, *rounded, options=["--tolerance", "0"])
    assert exact.returncode == 1
    assert [report["kernel"] for report in reports["mismatch"]] == list(rounded)


def test_atomics_that_ran_in_one_order_excuse_nothing(tmp_path):
    _, reports = two_builds(tmp_path, "queueing", options=["--jobs", "1"])
    assert reports["mismatch"][0]["frames"][0]["line"] == line_of("put in a queue")


def test_the_atomics_of_printf_excuse_nothing(tmp_path):
    _, reports = two_builds(tmp_path, "printing")
    assert reports["mismatch"][0]["frames"][0]["line"] == line_of("// after a printf")


def test_a_store_to_part_of_an_element_is_found(tmp_path):
    _, reports = two_builds(tmp_path, "second_byte")
    (report,) = reports["mismatch"]
    first_unset = int(np.argmax(np.random.default_rng(0).random(256, np.float32) <= 0.5))
    assert report["details"]["element"] == f"out[{first_unset}]"
    assert report["work_item"]["global_id"] == [first_unset]
    assert report["frames"][0]["line"] == line_of("// one byte of four")


def test_a_value_that_is_right_is_not_named(tmp_path):
    """With `large` as its index, the store goes astray, and leaves the 0 of the reference."""
    _, reports = two_builds(tmp_path, "overflowing", options=["--device", "pvc"])
    (report,) = reports["mismatch"]
    assert report["frames"][0]["line"] == line_of("// the overflow")
    assert "variable" not in report["details"]


def test_sub_buffers_of_one_allocation_are_told_apart(tmp_path):
    _, reports = two_builds(tmp_path, "sharing")
    assert reports["mismatch"][0]["details"]["element"] == "out[0].y"


def test_bugs_of_the_kernel_are_told_from_miscompiles(tmp_path):
    result, reports = two_builds(tmp_path, "racing", "unset", "summing", "aliasing")
    causes = [report["details"]["cause"] for report in reports["mismatch"]]
    assert (result.returncode, causes) == (1, ["race", "unwritten value", "race", "aliasing"])
    race = reports["race"][0]
    assert line_of("// the race") in (race["frames"][0]["line"], race["other"]["frames"][0]["line"])
    assert reports["uninitialized"][0]["frames"][0]["line"] == line_of("// the unwritten")


@pytest.mark.parametrize(
    "options, words",
    [
        (["--reference-options", "-cl-opt-disable"], "with '-cl-opt-disable'"),
        (["--reference-device", "bmg"], "for bmg"),
        (["--reference-ocloc"], "/ocloc"),
    ],
)
def test_other_references(tmp_path, igc2, monkeypatch, options, words):
    monkeypatch.setenv("XDG_DATA_HOME", str(igc2.parents[3]))
    options = options + [igc2] * (len(options) == 1)
    _, reports = two_builds(tmp_path, "shifting", options=options)
    (report,) = reports["mismatch"]
    assert words in report["summary"] and report["details"]["element"] == "out[0].y"


def test_choosing_and_suppressing(tmp_path):
    chosen, _ = two_builds(
        tmp_path, "shifting", "stateful", options=["--kernel", "stateful", "--launch", "2"]
    )
    assert (chosen.returncode, summary(chosen)) == (0, "crosscheck of 1 launch: 1 the same")
    (tmp_path / "known").write_text("mismatch:shifting\n")
    known, reports = two_builds(tmp_path, "shifting", options=["--suppress", tmp_path / "known"])
    assert (known.returncode, reports) == (0, {}) and "suppressed 1 time" in known.stderr


@pytest.mark.parametrize(
    "options, words",
    [
        (["--tolerance", "2"], "--tolerance takes a number"),
        (["--reference-device", "z80"], "z80"),
        (["--reference-ocloc", "/nonexistent"], "/nonexistent is not a program"),
        (["--reference-options", "-no-such"], "is not compared: the compiler failed"),
        (["--kernel", "nope"], "no launch was the one chosen"),
    ],
)
def test_a_check_that_cannot_be_made_does_not_pass(options, words):
    result = igcdbg("crosscheck", *options, OPENCL_PYTHON, SAMPLES / "opencl_sum.py")
    assert result.returncode == 2 and words in result.stderr


def test_numba_and_triton(triton_python):
    for python, sample in (NUMBA_PYTHON, "local_memory.py"), (triton_python, "triton_matmul.py"):
        result = igcdbg("crosscheck", python, SAMPLES / sample)
        assert (result.returncode, summary(result)) == (0, "crosscheck of 1 launch: 1 the same")


def test_with_no_debug_information_the_reference_gives_the_line(tmp_path):
    _, reports = two_builds(tmp_path, "shifting", env={"IGCDBG_BUILD_OPTIONS": ""})
    (report,) = reports["mismatch"]
    assert report["frames"][0]["line"] - line_of("IGC 1 computes only") in (0, 1)
    assert " send" in report["details"]["instructions"] or "variable" in report["details"]


def test_generated_kernels(tmp_path):
    """The first has a wrong add_sat, and the second loses what a loop has added to v9."""
    script = ROOT / "bench/random_kernels.py"
    result, reports = crosscheck(
        tmp_path, OPENCL_PYTHON, script, "--worker", '[[1007, 1005], true, ""]'
    )
    lines = [re.search(r"source.cl:\d+\n(.*)", report["text"])[1] for report in reports["mismatch"]]
    assert "add_sat" in lines[0] and lines[1].strip().startswith("v9 ^="), result.stderr


@pytest.fixture(scope="module")
def plantable(tmp_path_factory):
    capture = tmp_path_factory.mktemp("plantable") / "right.zip"
    run(
        IGCDBG,
        "run",
        "--capture",
        capture,
        OPENCL_PYTHON,
        PROGRAMS / "plantable.py",
        env=UNTOUCHED,
        check=True,
    )
    return capture


def test_planted_instructions_are_found(plantable, tmp_path):
    assert summary(igcdbg("crosscheck", "--replay", plantable)).endswith("6 launches: 6 the same")
    plants = list(plant_many(plantable, tmp_path, 100, seed=0))
    missed = [plant[:5] for plant in plants if not plant.is_listed]
    assert len(missed) <= 10, missed


def test_wrong_choices_and_distant_causes_are_placed(tmp_path):
    right = tmp_path / "right.zip"
    program = OPENCL_PYTHON, TWO_BUILDS, "nearest", "logarithm", "swapping"
    run(IGCDBG, "run", "--capture", right, *program, env=UNTOUCHED, check=True)
    for launch, pattern, old, new, variables in [
        (0, r"^sel .*\(lt\)", "(lt)", "(ge)", [None, "best"]),
        (0, r"^add .*\(gt\).* 0.5:f", "0.5:f", "-2.0:f", ["room"]),
        (1, r"^and .* 8388607:d", "8388607", "65535", [None]),
        (2, r"^xor .* 5:w", "5:w", "6:w", [None]),
    ]:
        garden = Garden(right, launch, tmp_path)
        offset, text = next(row for row in garden.instructions if re.search(pattern, row[1]))
        capture = garden.replace(offset, text, text.replace(old, new))
        details = crosscheck(tmp_path, "--replay", capture)[1]["mismatch"][0]["details"]
        assert f"0x{offset:04x} " in details["instructions"], text
        assert details.get("variable") in variables, text


def test_a_miscompile_that_never_ends_is_stopped_and_placed(plantable, tmp_path):
    garden = Garden(plantable, 1, tmp_path)
    # With 3n + 2, an odd n stays odd.
    offset, text = next(
        row for row in garden.instructions if re.search(r"add .* r\d+.0<1;1,0>:d +1:w", row[1])
    )
    capture = garden.replace(offset, text, text.replace("1:w", "2:w"))
    result, reports = crosscheck(tmp_path, "--timeout", "1", "--replay", capture)
    assert "timeout" in reports and result.returncode == 1
    assert f"0x{offset:04x} " in reports["mismatch"][0]["details"]["instructions"]


def test_a_captures_options_cannot_make_the_compiler_write(plantable, tmp_path):
    garden = Garden(plantable, 0, tmp_path)
    zebin = garden.files[garden.module]
    options = re.search(rb"-I /\S+ +-cl-kernel-arg-info", zebin)[0]
    garden.files[garden.module] = zebin.replace(
        options, b"-dump-opt-llvm=written".ljust(len(options))
    )
    offset, text = next(row for row in garden.instructions if " xor " in f" {row[1]}")
    result = igcdbg("crosscheck", "--replay", garden.replace(offset, text, text), cwd=tmp_path)
    assert summary(result).endswith("1 the same") and not (tmp_path / "written").exists()
