#!/usr/bin/env bash
# The whole number line study at a small size, beside the same work in PyTorch and scikit-learn.
set -euo pipefail
side=96 width=0.5 steps=40 pairs=16 images=10
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

export_sets() {
  build/bin/numerus number-line stimuli --out "$scratch/$1" --sets "$2" --side $side \
    --images $images >/dev/null
}
seconds() {
  local began=$EPOCHREALTIME
  "$@" >/dev/null || return
  awk "BEGIN {print $EPOCHREALTIME - $began}"
}

export_sets objects standard,size-contrast,size-shape-contrast
export_sets dots uniform-dots,dots-size,dots-size-contrast
ours=$(seconds build/bin/numerus number-line run --out "$scratch/study" --side $side \
  --width $width --sweep-width $width --epochs 1 --steps $steps --pairs $pairs --images $images)
peer=$(seconds env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE -u OMP_WAIT_POLICY \
  "${NUMERUS_PYTHON:-/usr/bin/python3}" "$(dirname "$0")/number_line.py" \
  $width $steps $pairs $images "$scratch/objects" "$scratch/dots")
awk "BEGIN {
  printf \"Numerus %.1f s, PyTorch %.1f s: %.1f times as fast\n\", $ours, $peer, $peer / $ours
  exit $peer < 2 * $ours
}"
