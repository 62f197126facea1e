#!/usr/bin/env bash
# fit_scores.sh: the scores of real heads, which must pass, and of spoiled ones, which must not.
set -euo pipefail
source tests/support/real_data.sh
/usr/bin/python3 -B tests/long/fit_scores.py "$data"
