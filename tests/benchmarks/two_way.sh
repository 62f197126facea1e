#!/usr/bin/env bash
# Times a two-way ANOVA of 200,000 responses over 1,800 streamed observations, beside NumPy.
set -euo pipefail
best() { for _ in 1 2 3; do "$@"; done | sort -g | sed -n 1p; }
ours=$(best build/tests/two_way_benchmark)
peer=$(best env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE "${NUMERUS_PYTHON:-/usr/bin/python3}" \
  "$(dirname "$0")/two_way.py")
awk "BEGIN {printf \"Numerus %.2f s, NumPy %.2f s: %.1f times as fast\n\", $ours, $peer, $peer / $ours}"
