#!/usr/bin/env bash
# distortion.sh: `unwarp` beside PyHySCO, echoes beside tedana, and what a field map adds to a run.
# NUMERUS_PYTHON names a Python that has both peers.
set -euo pipefail
data=${NUMERUS_TEST_DATA:-../shared/data}
python=${NUMERUS_PYTHON:-/usr/bin/python3}
if [[ ! -d $data ]] || ! "$python" -c 'import EPI_MRI, tedana' 2>/dev/null; then
  echo "Skipped: this needs NUMERUS_TEST_DATA, and a NUMERUS_PYTHON with PyHySCO and tedana."
  exit
fi
"$python" -B tests/benchmarks/distortion.py "$data"
