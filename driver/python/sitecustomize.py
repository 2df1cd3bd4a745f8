"""Starts igcdbg's package in the user's program, and then gives way to the user's own module.

The launcher puts this folder first in PYTHONPATH, so every Python below it runs this file, however
old. It therefore uses no syntax that Python 2 lacks.
"""

import os
import sys

try:
    if sys.version_info >= (3, 8):  # noqa: UP036
        import _igcdbg

        _igcdbg.start()
except Exception:
    if os.environ.get("IGCDBG_PYTHON") == "strict":
        raise

# The program sees the path that it would have without us. PYTHONPATH stays, for its children.
_folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _folder]
sys.path_importer_cache.pop(_folder, None)

# If there is no other, `site` takes the ImportError as it would have without us. Python 2 clears
# the globals of a module that nothing refers to.
_this = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
