"""Loads the compiled core."""

import os

# OpenMP reads this once, as it loads. By default its threads spin for milliseconds, and so do
# NumPy's, which leaves each waiting for the other's cores.
_is_ours = not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & set(os.environ)
if _is_ours:
    os.environ["GOMP_SPINCOUNT"] = "3000"
try:
    from . import _core
finally:
    if _is_ours:
        del os.environ["GOMP_SPINCOUNT"]

__all__ = ["_core"]
