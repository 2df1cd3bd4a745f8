"""Lets one process run many checks, since each process pays for starting its libraries."""

import sys
import traceback


def run_cases(namespace):
    """Runs the functions named check_*, or those of them that the command line names."""
    failed = False
    for name, function in list(namespace.items()):
        if name.startswith("check_") and name in (sys.argv[1:] or [name]):
            try:
                function()
                print("passed", name, flush=True)
            except Exception:
                traceback.print_exc()
                failed = True
    sys.exit(failed)
