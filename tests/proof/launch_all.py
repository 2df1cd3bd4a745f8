"""Launches the kernels that Numba accepts. Usage: launch_all.py FILE RESULTS [KERNEL...]"""

import json
import sys

import dpnp
import launches
import numba
import numba_dpex as dpex
import numpy as np

results = {}
for name, (kernel, size, group, arguments) in launches.load(sys.argv[1]).items():
    if name not in (sys.argv[3:] or [name]):
        continue
    extent = dpex.NdRange(size, group) if group else dpex.Range(*size)
    copies = [dpnp.asarray(a) if isinstance(a, np.ndarray) else a for a in arguments]
    try:
        dpex.call_kernel(kernel, extent, *copies)
    except (numba.NumbaError, AssertionError, KeyError, RuntimeError) as error:
        print(f"Numba refuses {name}: {error}", file=sys.stderr)
        continue
    results[name] = [dpnp.asnumpy(a).tolist() for a in copies if isinstance(a, dpnp.ndarray)]
with open(sys.argv[2], "w") as output:
    json.dump(results, output)
