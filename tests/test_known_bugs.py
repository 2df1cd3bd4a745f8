"""IGC's known bugs are avoided, or with IGCDBG_TRAPS=0 left in and named."""

import json
import re

import pytest
from test_opencl import PROGRAMS, run_script
from tools import OPENCL_PYTHON, igcdbg

# For each device, the checks that fail on IGC's own code, and words from the warning.
BUGS = {
    "pvc": {
        "check_long_remainder": "64-bit divisions",
        "check_ids_in_a_function": "not inlined",
        "check_sub_group_of_32_beside_a_kernel_with_calls": "builds 16 lanes",
    },
    "dg2": {"check_sub_group_of_32": "builds 16 lanes"},
    "bmg": {"check_ids_in_a_function": "smaller than the others"},
}


@pytest.mark.parametrize("device", ["pvc", "dg2", "bmg-igc2"], indirect=True)
def test_each_is_avoided_unless_the_code_is_to_be_untouched(device):
    command = "run", "--device", device, OPENCL_PYTHON, PROGRAMS / "miscompiles.py", *BUGS[device]
    cured = igcdbg(*command)
    assert cured.returncode == 0 and "miscompiled" not in cured.stderr, cured.stderr
    assert ("32 lanes, and for a GPU this IGC builds it with 16" in cured.stderr) == (
        device != "bmg"
    )
    untouched = igcdbg(*command, env={"IGCDBG_TRAPS": 0})
    assert "passed" not in untouched.stdout
    for words in BUGS[device].values():
        assert re.search(f"miscompiled: .*{words}.*The cure is", untouched.stderr)


def test_bugs_that_only_the_optimisers_absence_cures_are_named():
    checks = "check_vector_funnel_shift", "check_long_saturation"
    command = "run", OPENCL_PYTHON, PROGRAMS / "miscompiles.py", *checks
    warned = igcdbg(*command)
    assert "passed" not in warned.stdout
    for words in "first component", "add_sat":
        assert re.search(f"may be miscompiled: .*{words}.*-cl-opt-disable", warned.stderr)
    advised = igcdbg(*command, env={"IGCDBG_BUILD_OPTIONS": "-g -cl-opt-disable"})
    assert (advised.returncode, advised.stderr) == (0, "")


@pytest.mark.parametrize("device", ["pvc", "bmg-igc2"], indirect=True)
def test_a_wrong_built_in_is_named_only_for_the_compiler_that_has_it(device):
    checks = {
        "check_long_saturated_product": "mad_sat",
        "check_long_saturated_difference": "sub_sat",
        "check_fourth_dimension": "dimension above 2",
    }
    result = igcdbg("run", "--device", device, OPENCL_PYTHON, PROGRAMS / "miscompiles.py", *checks)
    wrong = {words for check, words in checks.items() if f"passed {check}" not in result.stdout}
    named = {words for words in checks.values() if re.search(f"compiled: .*{words}", result.stderr)}
    assert named == wrong == {"mad_sat", "sub_sat" if device == "bmg" else "dimension above 2"}


def test_a_bug_that_a_repair_avoids_is_named_without_it():
    command = "run", OPENCL_PYTHON, PROGRAMS / "miscompiles.py", "check_vector_negation"
    repaired, untouched = igcdbg(*command), igcdbg(*command, env={"IGCDBG_TRAPS": 0})
    assert (repaired.returncode, repaired.stderr) == (0, "")
    assert "passed" not in untouched.stdout
    assert "is miscompiled: IGC negates only the first" in untouched.stderr


def test_a_bug_that_comes_of_debug_information_is_avoided_at_the_cost_of_variables(tmp_path):
    program = OPENCL_PYTHON, PROGRAMS / "miscompiles.py", "check_values_at_a_join"
    cured = igcdbg("run", "--dump-dir", tmp_path, *program)
    assert cured.returncode == 0 and "miscompiled" not in cured.stderr, cured.stderr
    assert cured.stderr.count("variables, so they cannot be shown") == 2
    assert "2 of 2 kernels (traps, no variables)" in igcdbg("list", tmp_path).stderr
    listing = igcdbg("disasm", "--json", min(tmp_path.iterdir()))
    text = (PROGRAMS / "miscompiles.py").read_text()
    line = text[: text.index("a[11] = u * n")].count("\n") + 1
    assert line in {row["line"] for row in json.loads(listing.stdout)}
    untouched = igcdbg("run", *program, env={"IGCDBG_TRAPS": 0})
    assert "passed" not in untouched.stdout
    assert "is miscompiled: IGC loses a value where branches join" in untouched.stderr


@pytest.mark.parametrize("device", ["pvc", "bmg-igc2"], indirect=True)
def test_a_callee_changes_its_own_copy_of_a_struct(device):
    program = OPENCL_PYTHON, PROGRAMS / "miscompiles.py", "check_struct_by_value"
    repaired = igcdbg("run", "--device", device, *program)
    assert (repaired.returncode, repaired.stderr) == (0, "")
    untouched = igcdbg("run", "--device", device, *program, env={"IGCDBG_TRAPS": 0})
    assert "passed" not in untouched.stdout


def test_a_wide_product_that_is_not_repaired_is_named(tmp_path):
    body = 'build("kernel void k(global ulong *a) { *a = (unsigned _BitInt(65))a[1] * *a >> 1; }")'
    assert "integers of more than 64 bits wrong" in run_script(tmp_path, body).stderr


def test_a_bug_with_no_cure_is_named(tmp_path):
    body = 'build("void global_barrier(); kernel void k() { global_barrier(); }", "-cl-std=CL3.0")'
    assert "is miscompiled: IGC gives global_barrier a null" in run_script(tmp_path, body).stderr


def test_a_hint_that_igc_is_too_old_for_is_dropped(tmp_path):
    body = """
        options = "-cl-intel-128-GRF-per-thread -DNAME=kept -cl-intel-hint-of-tomorrow"
        print(build("kernel void NAME() {}", options).kernel_names)
    """
    finished = run_script(tmp_path, body)
    assert finished.stdout == "kept\n"
    assert "does not know the option -cl-intel-128-GRF-per-thread so" in finished.stderr


def test_spirv_that_needs_igc_2_is_named(tmp_path):
    body = r"""
        name = b"NonSemantic.Shader.DebugInfo.200\0\0\0\0"
        header = [0x07230203, 0x10000, 0, 2, 0, 2 << 16 | 17, 4, 2 << 16 | 17, 6, 11 << 16 | 11, 1]
        memory_model = [3 << 16 | 14, 2, 2]
        build(np.uint32(header).tobytes() + name + np.uint32(memory_model).tobytes())
    """
    assert "which needs IGC 2" in run_script(tmp_path, body).stderr


def test_a_dump_of_altered_code_says_so(tmp_path):
    body = 'build("kernel void k(global long *a) { long t[2] = {a[1] % a[2], 5}; *a = t[*a]; }")'
    altered, untouched = tmp_path / "altered", tmp_path / "untouched"
    run_script(tmp_path, body, "--dump-dir", altered)
    run_script(tmp_path, body, "--dump-dir", untouched, env={"IGCDBG_TRAPS": 0})
    note = (
        f"{altered}: igcdbg altered the code of 1 of 1 kernels (traps, IGC_VISAOptions=-noflagopt)"
    )
    for command in ["list"], ["doctor"], ["diff", untouched]:
        assert note in igcdbg(*command, altered).stderr
        assert igcdbg(*command, untouched).stderr == ""
