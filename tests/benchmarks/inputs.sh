#!/usr/bin/env bash
# Times CPM without permutations, so that reading is most of it, beside NumPy's reading alone.
set -euo pipefail
numerus=${NUMERUS:-build/bin/numerus}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
best() { for _ in 1 2 3; do /usr/bin/time -f %e "$@" 2>&1 >/dev/null | tail -1; done | sort -g | sed -n 1p; }

"$numerus" simulate cohort --subjects 175 --nodes 200 --volumes 176 --format timeseries \
  --out "$scratch" >/dev/null
ours=$(best "$numerus" cpm --timeseries "$scratch/timeseries" --behavior "$scratch/scores.tsv" \
  --target score --folds 2 --permutations 0)
peer=$(best env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE "${NUMERUS_PYTHON:-/usr/bin/python3}" -c '
import glob, sys
import numpy as np
upper = np.triu_indices(200, 1)
edges = np.array([np.arctanh(np.corrcoef(np.loadtxt(file, skiprows=1).T)[upper])
                  for file in glob.glob(sys.argv[1] + "/*")])' "$scratch/timeseries")
awk "BEGIN {printf \"175 time series: Numerus %.2f s, NumPy %.2f s: %.1f times as fast\n\", $ours, $peer, $peer / $ours}"
