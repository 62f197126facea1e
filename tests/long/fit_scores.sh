#!/usr/bin/env bash
# fit_scores.sh: the scores of real heads, which must pass, and of spoiled ones, which must not.
set -euo pipefail
data=${NUMERUS_TEST_DATA:-../shared/data}
if [[ ! -d $data ]]; then
  echo "Skipped: set NUMERUS_TEST_DATA to the folder of real data."
  exit
fi
/usr/bin/python3 -B tests/long/fit_scores.py "$data"
