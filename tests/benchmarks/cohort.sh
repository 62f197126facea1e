#!/usr/bin/env bash
# cohort.sh [scans|subjects]: times `numerus fmri run` on simulated cohorts.
#   scans     8 runs at 2 mm, beside igzip inflating the same files on every core
#   subjects  1,000 subjects with tiny scans, which leaves the cost of all else
set -euo pipefail
numerus=$PWD/build/bin/numerus
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

measure() { /usr/bin/time -f "$1: %e s, %M kB" "${@:2}" >/dev/null; }

for case in ${1:-scans subjects}; do
  scans=$folder/$case
  run=("$numerus" fmri run "$scans" "$scans-out")
  options=(participant --atlas "$scans/atlas.nii.gz" --shard 1/1)
  if [[ $case == scans ]]; then
    "$numerus" fmri simulate --subjects 8 --voxel-size 2 --nodes 268 --volumes 300 --out "$scans"
    find "$scans" -name '*_bold.nii.gz' -print0 |
      measure "igzip -d" xargs -0 -n 1 -P "$(nproc)" igzip -dc
    measure participant "${run[@]}" "${options[@]}" --strategy neuromarker
  else
    "$numerus" fmri simulate --subjects 1000 --voxel-size 12 --nodes 100 --volumes 60 --out "$scans"
    measure participant "${run[@]}" "${options[@]}" --confounds csf,white_matter
    measure "participant, with nothing to do" "${run[@]}" "${options[@]}" --confounds csf,white_matter
    measure group "${run[@]}" group
    echo "report.html: $(($(stat -c %s "$scans-out/report.html") / 1024)) kB"
  fi
done
