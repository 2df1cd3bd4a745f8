"""Compiles kernels with the real numba-dpex. Usage: on_device.py FILE FOLDER

The folder gets a KERNEL.spv for each one that Numba accepts.
"""

import sys
from pathlib import Path

import dpnp
import launches
import numba
import numpy as np
from numba.core.registry import cpu_target
from numba_dpex.core.types.kernel_api.index_space_ids import ItemType, NdItemType

# This imports the implementations of `range` and the like, as a launch would.
cpu_target.target_context.refresh()
for name, (kernel, size, group, arguments) in launches.load(sys.argv[1]).items():
    copies = [dpnp.asarray(a) if isinstance(a, np.ndarray) else a for a in arguments]
    types = ((NdItemType if group else ItemType)(len(size)), *map(numba.typeof, copies))
    try:
        kernel.compile(types)
    except (numba.NumbaError, AssertionError, KeyError, RuntimeError) as error:
        print(f"Numba refuses {name}: {str(error).strip().splitlines()[:2]}", file=sys.stderr)
        continue
    (compiled,) = kernel.overloads.values()
    Path(sys.argv[2], f"{name}.spv").write_bytes(compiled.kernel_device_ir_module.kernel_bitcode)
