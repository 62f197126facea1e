#!/usr/bin/env bash
# preprocess.sh [truth|HEAD...]: `numerus fmri preprocess` on real heads, with known movements and
# warps, and with each head stored and spoiled in the ways that other scanners do.
set -euo pipefail
data=${NUMERUS_TEST_DATA:-../shared/data}
if [[ ! -d $data ]]; then
  echo "Skipped: set NUMERUS_TEST_DATA to the folder of real data."
  exit
fi
/usr/bin/python3 -B tests/long/preprocess_heads.py "$data" "$@"
