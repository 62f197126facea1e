#!/usr/bin/env bash
# stats.sh [JOB...]: times each `numerus stats` command on a million rows beside R and pandas.
# Numerus is timed as a whole process. The peers are timed from the start of reading to the result,
# without starting up or loading packages.
set -euo pipefail
here=$(dirname "$0")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
python=${NUMERUS_PYTHON:-build/venv/bin/python}
peer() { env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE "$@"; }

Rscript "$here/stats_peer.R" make "$folder"
peer Rscript "$here/stats_peer.R" time "$folder" "$@" >"$folder/r.txt"
peer "$python" "$here/stats_peer.py" "$folder" "$@" >"$folder/python.txt"

# Prints the least time of three runs, in ms, and the peak memory, in MB.
measure() {
  local best=999999999 began took
  for _ in 1 2 3; do
    began=${EPOCHREALTIME/[.,]/}
    build/bin/numerus stats "$@" --json >/dev/null
    took=$((${EPOCHREALTIME/[.,]/} - began))
    ((took > best)) || best=$took
  done
  /usr/bin/time -f %M -o "$folder/memory" build/bin/numerus stats "$@" --json >/dev/null
  echo "$(((best + 500) / 1000)) $(($(<"$folder/memory") / 1024))"
}

echo '| Job | 200 rows, ms | 1 million, ms (MB) | 4 million, ms (MB) | R, ms | pandas, ms | Ratio |'
echo '|---|--:|--:|--:|--:|--:|--:|'
while read -r job command rest; do
  r=$(awk -v job="$job" '$1 == job {print $2}' "$folder/r.txt")
  pandas=$(awk -v job="$job" '$1 == job {print $2}' "$folder/python.txt")
  [[ -n $pandas ]] || continue
  read -ra options <<<"$rest"
  read -r small _ < <(measure "$command" "$folder/small.csv" "${options[@]}")
  read -r one one_memory < <(measure "$command" "$folder/million.csv" "${options[@]}")
  read -r four four_memory < <(measure "$command" "$folder/large.csv" "${options[@]}")
  ratio=$(awk "BEGIN {printf \"%.1f\", (${r:-$pandas} < $pandas ? ${r:-0} : $pandas) / $one}")
  echo "| $job | $small | $one ($one_memory) | $four ($four_memory) | $r | $pandas | $ratio |"
done <<'JOBS'
describe describe --columns x,y,z --by group
jarque-bera jarque-bera --column y
pearson correlate --x x --y y
spearman correlate --x x --y y --method spearman
partial correlate --x x --y y --confounds z,age
matrix correlate --columns x,y,z,age
steiger steiger --columns y,x,z
t-test t-test --column y --by sex
chi-square chi-square --x group --y sex
regress regress --formula y~x+z+age+group
anova anova --formula y~group*sex*time
ancova anova --formula y~group*sex+x --contrasts group
derived describe --derive w=log(z)+x/age --where age>=30&sex=F --columns w
mixed anova --formula y~group --within time --id id
aggregate aggregate --by group,sex,time --columns x,y
mann-whitney rank-test --column y --by sex
kruskal rank-test --column y --by group
kendall correlate --x x --y y --method kendall
welch anova --formula y~group --welch
reliability reliability --columns x,y,z,age
logistic regress --formula sex~x+z+age --family binomial
poisson regress --formula time~x+z+age --family poisson
JOBS

start_up() { peer /usr/bin/time -f %e "$@" 2>&1; }
echo "Starting up adds $(start_up Rscript -e 'library(data.table)') s to R," \
  "and $(start_up "$python" -c 'import pandas, scipy.stats') s to pandas."
