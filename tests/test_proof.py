"""Every value that igcdbg shows is checked against a plain run of the source: see proof/."""

import json
import sys

import pytest
from tools import ROOT, run

PROOF = ROOT / "tests" / "proof"
# Kept between runs, and shared by the plain and the sanitized build.
KEPT = ROOT / "build" / "proof"
# The least share of the source's variables that must have a location, in percent.
BUILDS = [
    ("pvc", "2", "noopt", 80),
    ("pvc", "2", "opt", 80),
    ("pvc", "0", "noopt", 100),
    ("pvc", "0", "opt", 80),
    ("pvc", "C", "noopt", 100),
    ("pvc", "C", "opt", 80),
    ("dg2", "2", "noopt", 80),
    ("skl", "C", "noopt", 100),
    ("bmg-igc2", "2", "noopt", 80),
]


def prove(*options):
    return run(sys.executable, PROOF / "prove.py", "--keep", KEPT, *options, timeout=900)


@pytest.mark.parametrize(("device", "level", "igc", "share"), BUILDS, indirect=["device"])
def test_values_are_true(device, level, igc, share):
    result = prove("--device", device, "--level", level, "--igc", igc, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    (build,) = json.loads(result.stdout)
    ours, theirs = build["igcdbg"], build["IGC"]
    assert ours["wrong"] == 0
    assert ours["shown"] > 4000
    assert 100 * ours["located"] >= share * ours["variables"]
    assert ours["scopes"] == ours["functions"] > 0
    assert ours["other stops"] <= 0.02 * ours["all stops"]
    assert not ours.get("miscompiled")
    assert ours["right"] >= theirs["right"]
    # This shows that the checker can fail.
    assert theirs["wrong"] > 0


@pytest.mark.parametrize(
    ("device", "level", "igc", "count"),
    [
        ("pvc", "2", "noopt", 12),
        ("pvc", "2", "opt", 12),
        ("bmg-igc2", "2", "opt", 12),
        ("pvc", "0", "noopt", 3),
        ("pvc", "0", "opt", 3),
        ("pvc", "C", "opt", 8),
    ],
    indirect=["device"],
)
def test_generated_kernels(device, level, igc, count):
    build = ["--device", device, "--level", level, "--igc", igc]
    result = prove(*build, "--random", 5, "--count", count, "--no-claims", "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    ours = json.loads(result.stdout)[0]["igcdbg"]
    assert ours["wrong"] == 0
    assert ours["shown"] > 3000
    assert ours["other stops"] <= 0.02 * ours["all stops"]
    assert ours["right"] >= (0.6 if level != "0" else 0.5) * ours["defined"]


@pytest.mark.parametrize(
    ("seed", "device", "level"),
    [(6007, "pvc", 0), (9018, "dg2", 2)],
    ids=["merged breaks in an unrolled loop", "two selects that are not halves"],
)
def test_rare_forms(seed, device, level):
    build = ["--device", device, "--level", level, "--igc", "opt"]
    result = prove(*build, "--random", seed, "--count", 2, "--no-claims", "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    assert json.loads(result.stdout)[0]["igcdbg"]["shown"] > 3000


@pytest.mark.parametrize(
    ("level", "igc"), [("2", "opt"), ("2", "noopt"), ("0", "opt"), ("0", "noopt")]
)
def test_more_kernels(level, igc):
    source = ["--source", PROOF / "more_kernels.py", "--no-claims", "--explain"]
    result = prove(*source, "--level", level, "--igc", igc, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    (build,) = json.loads(result.stdout)
    assert build["igcdbg"]["shown"] > 4000
    assert not build["igcdbg"].get("miscompiled")
    # An index is had from the source, so this shows that the source was not taken for a stale one.
    assert "value uncalled_closure uncalled_closure i " not in result.stderr
    assert "value from_a_factory from_a_factory i " not in result.stderr
    assert "value documented documented i " not in result.stderr
    assert "visit from_a_factory" not in result.stderr
    if (level, igc) == ("0", "noopt"):
        assert "location zeros_that_do_not_last" not in result.stderr


# On dg2, IGC addresses a buffer in 32 bits.
@pytest.mark.parametrize("device", ["pvc", "dg2"], indirect=True)
def test_more_opencl_kernels(device):
    source = ["--source", PROOF / "more_kernels.cl", "--no-claims", "--explain"]
    result = prove(*source, "--device", device, "--level", "C", "--igc", "opt", "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    assert json.loads(result.stdout)[0]["igcdbg"]["shown"] > 1000
    assert "location stepped_index stepped_index k " not in result.stderr
