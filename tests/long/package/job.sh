#!/bin/sh
# What package.sh has a plain user do with the numerus on the PATH, in an empty folder.
set -eu
here=$(dirname "$0")
reach=${1:-everything}

numerus fmri simulate --out 'my scans'
set -- --atlas 'my scans/atlas.nii.gz' --strategy neuromarker
numerus fmri run 'my scans' connectomes participant "$@"
numerus cpm --connectomes connectomes --target score --permutations 999 --out results
# The scans hold a planted network.
numerus stats correlate results/predictions.tsv --x observed --y combined --json |
  awk -F '[:,]' '$1 ~ /"r"/ {r = $2 + 0} END {print "r =", r; exit !(r > 0.3)}'
grep -q '</html>' results/report.html

# Loads HDF5 while it runs.
numerus stats describe "$here/v73.mat:matrix"

# This sbatch keeps its environment and runs each job at once, with no numerus on the PATH.
mkdir cluster
cat >cluster/sbatch <<'TEXT'
#!/bin/sh
env | grep ^LD_ >seen-by-sbatch
for script; do :; done
PATH=/nowhere SLURM_ARRAY_TASK_ID=1 /bin/sh "$script" >&2 && echo 1
TEXT
chmod +x cluster/sbatch
PATH=$PWD/cluster:$PATH numerus fmri run 'my scans' by-slurm participant "$@" --slurm --array-size 1
cmp connectomes/participants.tsv by-slurm/participants.tsv
[ "$(cat seen-by-sbatch)" = "$(env | grep ^LD_)" ]

[ "$reach" != without-networks ] || exit 0
numerus number-units run --preset quick --seeds 1 --out units
awk '$1 == "selective_conv5" {share = $3 + 0} END {exit !(share >= 5 && share <= 10)}' FS='\t' units/results.tsv
grep -q '</html>' units/report.html
for part in neuromarker enumeration number-line; do numerus $part --help | grep "numerus $part"; done >/dev/null
