#!/usr/bin/env bash
# The battery on ResNet-18. NUMERUS_PYTHON names a Python 3.11 with timm, which fetches the weights.
set -euo pipefail
python=${NUMERUS_PYTHON:-/usr/bin/python3}
if ! "$python" -c 'import timm' 2>/dev/null; then
  echo "Skipped: this needs a NUMERUS_PYTHON with timm."
  exit
fi
PYTHONPATH=build/python "$python" -B "$(dirname "$0")/battery.py"
