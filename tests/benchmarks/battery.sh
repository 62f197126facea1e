#!/usr/bin/env bash
# The battery on ResNet-18. NUMERUS_PYTHON names a Python 3.11 with timm, which fetches the weights.
set -euo pipefail
PYTHONPATH=build/python "${NUMERUS_PYTHON:-/usr/bin/python3}" -B "$(dirname "$0")/battery.py"
