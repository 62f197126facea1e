#!/usr/bin/env bash
# The battery on networks from Hugging Face. NUMERUS_PYTHON names a Python 3.11 with timm and
# transformers.
set -euo pipefail
python=${NUMERUS_PYTHON:-/usr/bin/python3}
if ! "$python" -c 'import timm, transformers' 2>/dev/null; then
  echo "Skipped: this needs a NUMERUS_PYTHON with timm and transformers."
  exit
fi
PYTHONPATH=build/python "$python" -B tests/long/trained_networks.py build/trained-networks
