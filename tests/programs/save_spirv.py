"""Runs a numba-dpex program, and keeps the SPIR-V of each kernel as Numba made it.

Usage: save_spirv.py FOLDER PROGRAM [ARGUMENT...]
"""

import itertools
import runpy
import sys
from pathlib import Path

from numba_dpex.kernel_api_impl.spirv import spirv_generator

folder, numbers, translate = Path(sys.argv[1]), itertools.count(), spirv_generator.llvm_to_spirv


def translate_and_save(*arguments):
    module = translate(*arguments)
    (folder / f"{next(numbers)}.spv").write_bytes(module)
    return module


spirv_generator.llvm_to_spirv = translate_and_save
del sys.argv[:2]
runpy.run_path(sys.argv[0], run_name="__main__")
