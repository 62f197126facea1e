#!/usr/bin/env bash
# preprocess.sh [speed|accuracy...]: raw scans to a connectome, beside ANTs' quick chain.
#   speed     times both on studyforrest, and Numerus with --save-bold and on 1,200 volumes
#   accuracy  compares the outputs of that step, and has ANTs apply our transforms
# ANTs must be on the PATH. RESULTS names a folder that keeps the outputs between calls.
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
mkdir -p "$results"
python=("${NUMERUS_PYTHON:-/usr/bin/python3}" -B tests/benchmarks/preprocess.py)
template=$data/mni152/MNI152_T1_2mm.nii.gz
subject=$data/studyforrest/sub-02

# Leaves the seconds and the peak kilobytes in $results/NAME.time.
measure() { /usr/bin/time -f '%e %M' -o "$results/$1.time" "${@:2}" >/dev/null; }

ours() {
  rm -rf "${results:?}/$1"
  measure "$1" build/bin/numerus fmri run "$2" "$results/$1" participant --strategy neuromarker \
    --atlas "$data/atlases/shen_2mm_268_parcellation.nii.gz" --template "$template" \
    --template-mask "$data/mni152/MNI152_T1_2mm_brain_mask.nii.gz" "${@:3}"
}

speed() {
  measure ants bash tests/benchmarks/peers/ants_chain.sh "$subject"/func/*_bold.nii.gz \
    "$subject"/anat/*_T1w.nii.gz "$template" "$results/ants" "$(nproc)"
  ours connectome "$data/studyforrest"
  ours save-bold "$data/studyforrest" --save-bold
  "${python[@]}" lengthen "$data" "$results"
  ours 1200-volumes "$results/long-bids"
  "${python[@]}" speed "$data" "$results"
}

accuracy() { "${python[@]}" accuracy "$data" "$results"; }

(($#)) || set -- speed accuracy
for part in "$@"; do
  case $part in
    speed) speed ;;
    accuracy) accuracy ;;
    *) exit 2 ;;
  esac
done
