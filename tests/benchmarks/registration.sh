#!/usr/bin/env bash
# registration.sh [ID...]: how well the labels of IXI heads overlap in the template, by Numerus and
# by ANTs' slow settings. ANTs must be on the PATH, and takes minutes for each head. RESULTS names a
# folder that keeps its results between calls. The default heads had no part in tuning.
set -euo pipefail
source tests/support/real_data.sh
if ! command -v antsRegistration >/dev/null; then
  echo "Skipped: this needs ANTs on the PATH."
  exit
fi
results=${RESULTS:-}
if [[ -z $results ]]; then
  results=$(mktemp -d)
  trap 'rm -r "$results"' EXIT
fi
template=$data/mni152/MNI152_T1_2mm

(($#)) || set -- 072 095 104 518 538
theirs=() ours=()
for id in "$@"; do
  head=$data/raw/ixi/IXI$id
  theirs+=("$results/ants-$id/labels.nii.gz") ours+=("$results/labels-$id.nii.gz")
  [[ -e ${theirs[-1]} ]] || bash tests/benchmarks/peers/ants_accurate.sh "${head}_T1w.nii.gz" \
    "${head}_dseg.nii.gz" "${template}_brain.nii.gz" "$results/ants-$id" "$(nproc)"
  build/bin/numerus fmri preprocess --t1 "${head}_T1w.nii.gz" --template "$template.nii.gz" \
    --template-mask "${template}_brain_mask.nii.gz" --out "$results/$id" >/dev/null
  antsApplyTransforms -d 3 -i "${head}_dseg.nii.gz" -r "$template.nii.gz" -n NearestNeighbor \
    -o "${ours[-1]}" -t "$results/$id"/from-T1w_*.h5
done
echo "ANTs    $(/usr/bin/python3 -B tests/benchmarks/label_overlap.py "${theirs[@]}")"
echo "Numerus $(/usr/bin/python3 -B tests/benchmarks/label_overlap.py "${ours[@]}")"
