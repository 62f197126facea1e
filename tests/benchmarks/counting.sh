#!/usr/bin/env bash
# Times the HCNN and the DBN beside PyTorch. NUMERUS_PYTHON names a Python with a current one.
set -euo pipefail
for precision in automatic float32; do
  "${NUMERUS_PYTHON:-/usr/bin/python3}" "$(dirname "$0")/counting.py" \
    build/tests/counting_benchmark 45000 2 $precision cpu
done
