#!/usr/bin/env bash
# distortion.sh: `unwarp` beside PyHySCO, echoes beside tedana, and what a field map adds to a run.
# NUMERUS_PYTHON names a Python that has both peers.
set -euo pipefail
source tests/support/real_data.sh
python=${NUMERUS_PYTHON:-/usr/bin/python3}
if ! "$python" -c 'import EPI_MRI, tedana' 2>/dev/null; then
  echo "Skipped: this needs a NUMERUS_PYTHON with PyHySCO and tedana."
  exit
fi
"$python" -B tests/benchmarks/distortion.py "$data"
