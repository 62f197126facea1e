#!/usr/bin/env bash
# The psychophysical fits on a million trials, reading included, beside pandas with SciPy.
set -euo pipefail
"${NUMERUS_PYTHON:-/usr/bin/python3}" tests/benchmarks/psychophysics.py time build/bin/numerus
