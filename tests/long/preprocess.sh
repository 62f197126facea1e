#!/usr/bin/env bash
# preprocess.sh [truth|HEAD...]: `numerus fmri preprocess` on real heads, with known movements and
# warps, and with each head stored and spoiled in the ways that other scanners do.
set -euo pipefail
source tests/support/real_data.sh
/usr/bin/python3 -B tests/long/preprocess_heads.py "$data" "$@"
