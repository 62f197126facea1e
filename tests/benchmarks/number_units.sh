#!/usr/bin/env bash
# The whole number-units study for one seed, beside the same work in PyTorch and SciPy, which is
# spared the drawing of images and figures. Then Numerus takes PyTorch's weights, and the two must
# find the same shares.
set -euo pipefail
images=${1:-20}
device=${2:-cpu}
numbers=1,$(seq -s , 2 2 30)
design=(--numbers "$numbers" --images "$images" --seeds 1 --device "$device")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

study() { build/bin/numerus-number-units "$@" >/dev/null; }
timed() {
  local began=$EPOCHREALTIME
  "${@:2}" >"$scratch/$1" || return
  awk "BEGIN {print $EPOCHREALTIME - $began}"
}

study stimuli --numbers "$numbers" --images $((2 * images)) --max-png 0 --out "$scratch/images"
ours=$(timed ours study run "${design[@]}" --out "$scratch/study")
peer=$(timed peer env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE -u OMP_WAIT_POLICY \
  "${NUMERUS_PYTHON:-/usr/bin/python3}" "$(dirname "$0")/number_units.py" \
  "$scratch/images" "$scratch/weights.pt" "$device")
study select "${design[@]}" --weights "$scratch/weights.pt" --out "$scratch/loaded"

awk -F '\t' -v ours="$ours" -v peer="$peer" -v device="$device" '
  NR == FNR { expected[$1] = $2; next }
  $1 ~ /^(selective|with_perimeter)_conv/ {
    printf "%-21s %6.2f%%, PyTorch in float32 %6.2f%%\n", $1, $3, expected[$1]
    agreeing += ($3 - expected[$1]) ^ 2 < 0.1 ^ 2
  }
  END {
    printf "Numerus %.1f s, PyTorch %.1f s: %.1f times as fast\n", ours, peer, peer / ours
    exit agreeing != 8 || (device == "cpu" && peer < 2 * ours)
  }' "$scratch/peer" "$scratch/loaded/results.tsv"
