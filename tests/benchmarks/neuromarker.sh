#!/usr/bin/env bash
# Times a study of the paper's size, from trials and ready connectomes, beside its CPM step alone.
set -euo pipefail
numerus=${NUMERUS:-build/bin/numerus}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Each round starts from an empty folder, so nothing resumes.
seconds() { rm -rf "$scratch/out" && /usr/bin/time -f %e "$@" --out "$scratch/out" 2>&1 >/dev/null | tail -1; }
median() { printf '%s\n' "$@" | sort -g | sed -n 3p; }

"$numerus" neuromarker simulate --format connectomes --subjects 141,112,124 --nodes 201 \
  --out "$scratch/in" >/dev/null
"$numerus" neuromarker run "$scratch/in/study.toml" --out "$scratch/first" >/dev/null
study=() cpm=()
for _ in 1 2 3 4 5; do
  study+=("$(seconds "$numerus" neuromarker run "$scratch/in/study.toml")")
  cpm+=("$(seconds "$numerus" cpm --connectomes "$scratch/in/discovery/connectomes" \
    --behavior "$scratch/first/participants/discovery.tsv" --where 'status = analyzed' \
    --target weber --standardize-edges --node-table "$scratch/in/nodes.tsv")")
done
awk -v study="$(median "${study[@]}")" -v cpm="$(median "${cpm[@]}")" 'BEGIN {
  printf "Whole study %.2f s, numerus cpm alone %.2f s: %.2f times as long\n", study, cpm, study / cpm
  exit study > 1.5 * cpm
}'
