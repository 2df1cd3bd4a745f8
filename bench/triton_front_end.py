#!/usr/bin/env python3
"""Runs the launcher's test programs with the front end of a newer Triton, such as PyPI's `triton`.

PYTHON has that Triton and NumPy. It has no backend for Intel's GPUs, so a stand-in gives the first
stage's IR to the Triton of .venv to compile. All before and after that is the newer one's: binding
the arguments, the autotuner, the cache, loading and launching.
"""

import argparse
import dataclasses
import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests/programs/triton"
CASES = "plain views aliases tuples numbers nothing_to_do addresses threads dot benchmarks"
COMPILE = """
import json, sys, triton
kernel = triton.compile(sys.argv[1], options={"num_warps": int(sys.argv[2])})
print(json.dumps([kernel.kernel.hex(), kernel.metadata._asdict()], default=vars))
"""


def finish_compiling(module: Any, metadata: dict[str, Any]) -> bytes:
    """With the pointers to scratch memory that the newer backend would add."""
    from _igcdbg.triton import versions

    scratch = "".join(f", %scratch{i}: !tt.ptr<i8>" for i in range(versions.scratch_count()))
    text = re.sub(r"(tt.func public .*)(\) attributes)", rf"\1{scratch}\2", str(module))
    text = re.sub(r"ttg\.barrier.*(?= loc\()", "gpu.barrier", text)
    with tempfile.NamedTemporaryFile("w", suffix=".ttir") as file:
        file.write(text)
        file.flush()
        command = [str(ROOT / ".venv/bin/python"), "-c", COMPILE, file.name]
        answer = subprocess.check_output([*command, str(metadata["num_warps"])])
    spirv, compiled = json.loads(answer)
    for name in "name", "shared", "threads_per_warp", "build_flags":
        metadata[name] = compiled[name]
    return bytes.fromhex(spirv)


def inline(module: Any, metadata: dict[str, Any]) -> Any:
    from triton._C.libtriton import ir, passes

    manager = ir.pass_manager(module.context)
    passes.common.add_inliner(manager)
    if hasattr(passes.ttir, "add_rewrite_tensor_descriptor_to_pointer"):
        passes.ttir.add_rewrite_tensor_descriptor_to_pointer(manager)
    passes.common.add_canonicalizer(manager)
    passes.common.add_symbol_dce(manager)
    manager.run(
        module, *["inline"] * ("arg2" in manager.run.__doc__ or "str" in manager.run.__doc__)
    )
    return module


def install_stand_in() -> None:
    __import__("triton")
    from _igcdbg.triton import driver
    from _igcdbg.wrapping import wrap
    from triton.backends import backends
    from triton.backends.compiler import GPUTarget

    nvidia: Any = backends["nvidia"].compiler

    class StandIn(nvidia):
        def __init__(self, target: Any) -> None:
            self.target, self.binary_ext = GPUTarget("cuda", 80, 32), "spv"

        @staticmethod
        def supports_target(target: Any) -> bool:
            return bool(target.backend == "xpu")

        def hash(self) -> str:
            return "stand-in"

        def add_stages(self, stages: dict[str, Any], *_: Any) -> None:
            stages.update(ttir=inline, llir=lambda module, _: module, spv=finish_compiling)

    # Only Intel's fork passes the compiler's options.
    wrap(driver.Utilities, "load_binary", lambda load, *words: load(*words[:4], ""))
    backends["intel"] = dataclasses.replace(backends["nvidia"], compiler=StandIn)
    driver.install()


def check_newer_features() -> None:
    """Those that 3.3 lacks, or has in another place."""
    import numpy
    import triton
    from _igcdbg.triton import versions
    from kernels import add, copy_block

    seen: list[Any] = []
    if hasattr(triton.knobs.runtime.launch_enter_hook, "add"):
        triton.knobs.runtime.launch_enter_hook.add(seen.append)
    else:
        triton.knobs.runtime.launch_enter_hook = seen.append
    x = numpy.ones((8, 16), numpy.float32)
    add[(1,)](x, x, x, 128, BLOCK=256)
    assert [about.get()["name"] for about in seen] == ["add"] and (x == 2).all()
    if versions.descriptor_makers():
        from triton.tools.tensor_descriptor import TensorDescriptor

        x, out = numpy.arange(160.0, dtype="f4").reshape(8, 20), numpy.ones((8, 16), "f4")
        source, target = (TensorDescriptor.from_tensor(t, [8, 16]) for t in (x[:6], out))
        copy_block[(1,)](source, target)
        assert (out[:6] == x[:6, 4:]).all() and not out[6:].any()


def run_programs() -> None:
    sys.argv[1:] = CASES.split()
    runpy.run_path(str(PROGRAMS / "with_numpy.py"))
    for setting in "", "all":
        sys.argv[1:], os.environ["IGCDBG_TRITON_CONFIG"] = [], setting
        names = runpy.run_path(str(PROGRAMS / "tuned.py"))
        assert (names["x"] == 1).all() and names["bump"].best_config.kwargs == {"BLOCK": 32}
    check_newer_features()
    print("Triton", sys.modules["triton"].__version__, "passed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", metavar="PYTHON")
    parser.add_argument("--igcdbg", default=str(ROOT / "build/igcdbg"))
    options = parser.parse_args()
    code = "import triton_front_end as this; this.install_stand_in(); this.run_programs()"
    environment = {**os.environ, "PYTHONPATH": f"{ROOT / 'bench'}:{PROGRAMS}"}
    command = [options.igcdbg, "run", "--", options.python, "-B", "-c", code]
    sys.exit(subprocess.run(command, env={**environment, "IGCDBG_PYTHON": "strict"}).returncode)


if __name__ == "__main__":
    main()
