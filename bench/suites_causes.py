"""Why tests of suites.py fail or get a report. docs/libraries.md gives the evidence."""

from typing import NamedTuple


class Cause(NamedTuple):
    pattern: str
    # What the test counts as: "pass", "fail", or "absent" if it does not apply.
    verdict: str
    text: str


# Patterns are for the test's name, followed by its traceback and standard error.
FAILURES = [
    Cause(
        r"VISA builder API call failed: CisaBuilder->Compile",
        "fail",
        "IGC 1's vector compiler crashes on a kernel of oneMKL's",
    ),
    Cause(
        r"is miscompiled: IGC loses a value where branches join",
        "fail",
        "IGC 1 loses a phi under -g, which igcdbg does not avoid with IGCDBG_TRAPS=0",
    ),
    Cause(
        r"test_xdg_cache_home.*assert xdg_pyopencl_dir.exists",
        "fail",
        "igcdbg turns PyOpenCL's cache off, and the test looks for its folder",
    ),
    Cause(
        r"^test_sycl_queue.py::\w+\[NOTSET.* did not collect",
        "absent",
        "it stands for an empty list of devices, which dpnp has under OpenCL only",
    ),
    Cause(
        r"test_get_info.*'Image' object has no attribute 'image'",
        "absent",
        "the test uses an attribute that PyOpenCL lacks, on any platform but Intel's and PoCL",
    ),
]

# Patterns are for the report, followed by the test's name. "pass" is for a true report.
REPORTS = [
    Cause(
        r"^kernel masked_extract_\w+: read of \d bytes .* outside local memory",
        "pass",
        "dpnp's boolean indexing reads local memory in work items past the mask's end",
    ),
]
