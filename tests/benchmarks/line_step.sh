#!/usr/bin/env bash
# A training step of the number line at full size. NUMERUS_PYTHON names a Python with PyTorch.
set -euo pipefail
"${NUMERUS_PYTHON:-/usr/bin/python3}" "$(dirname "$0")/line_step.py" \
  build/tests/line_step_benchmark "${1:-automatic}" cpu
