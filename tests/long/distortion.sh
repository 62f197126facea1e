#!/usr/bin/env bash
# distortion.sh: field maps and opposite pairs, on known fields and on real scans.
set -euo pipefail
data=${NUMERUS_TEST_DATA:-../shared/data}
if [[ ! -d $data ]]; then
  echo "Skipped: set NUMERUS_TEST_DATA to the folder of real data."
  exit
fi
/usr/bin/python3 -B tests/long/distortion.py "$data"
