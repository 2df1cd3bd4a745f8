"""A short seeded run of each fuzz target. scripts/fuzz makes the long ones."""

import shutil

import pytest
from bundles import compile_hip
from cubins import compile_cubin, fat_binary
from dumps import compile_dump
from tools import ROOT, run

# It needs a build of its own, so once is enough.
pytestmark = pytest.mark.packaging


@pytest.mark.usefixtures("triton_python")
def test_fuzz_targets_survive_a_short_run(tmp_path):
    shutil.copytree(compile_dump(), tmp_path / "patch tokens")
    shutil.copytree(compile_dump("pvc", extra=("--format", "zebin")), tmp_path / "zebin")
    shutil.copytree(compile_hip(targets=["gfx906"]), tmp_path / "hip")
    (tmp_path / "k.fatbin").write_bytes(fat_binary((80, compile_cubin().read_bytes(), None)))
    result = run(ROOT / "scripts/fuzz", tmp_path, "-seed=1", "-runs=500", timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    targets = len(list(ROOT.glob("tests/fuzz/*.c"))) - 1
    assert result.stdout.count("Done 500 runs") == targets
    assert "from 0 seeds" not in result.stdout
