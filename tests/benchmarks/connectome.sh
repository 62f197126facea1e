#!/usr/bin/env bash
# Times `numerus fmri connectome` beside igzip and nilearn on simulated runs at 2 mm.
#   VOLUMES  the run lengths (156 1200)
#   NILEARN  those at which nilearn is timed too (156); 1200 takes minutes and 10 GB
#   INPUTS   a folder that keeps the 7 GB of inputs between runs (a temporary one)
# The Python needs nibabel and scipy, and nilearn unless NILEARN is empty.
set -euo pipefail
inputs=${INPUTS:-}
if [[ -z $inputs ]]; then
  inputs=$(mktemp -d)
  trap 'rm -r "$inputs"' EXIT
fi
for volumes in ${VOLUMES:-156 1200}; do
  peer=()
  [[ " ${NILEARN-156} " != *" $volumes "* ]] || peer=(--nilearn)
  "${NUMERUS_PYTHON:-/usr/bin/python3}" -B tests/benchmarks/connectome.py \
    "$inputs/$volumes" "$volumes" "${peer[@]}"
done
