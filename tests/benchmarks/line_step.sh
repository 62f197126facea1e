#!/usr/bin/env bash
# A training step of the number line at full size. NUMERUS_PYTHON names a Python with PyTorch.
set -euo pipefail
for precision in automatic float32; do
  "${NUMERUS_PYTHON:-/usr/bin/python3}" "$(dirname "$0")/line_step.py" \
    build/tests/line_step_benchmark $precision cpu
done
