#!/usr/bin/env bash
# interruptions.sh [PATTERN]: stops each command that writes, or those whose line matches, with
# Ctrl-C, a kill, a full disk and a second run. Nothing finished may be lost, and nothing partial
# may look finished. strace places each fault at a given system call, so that a failure repeats.
set -euo pipefail
export PATH=$PWD/build/bin:$PATH OMP_WAIT_POLICY=passive
pattern=${1:-}
points=${NUMERUS_FAULT_POINTS:-3}
data=$(realpath -m "${NUMERUS_TEST_DATA:-../shared/data}")

# A line for each command, which writes into out. {A|B} is A in the earlier run, and B in the one
# that is stopped. "whole" must leave the results of one run or the other. "stages" may leave some
# of each, as long as every file is whole. Lines that name data/ need the folder of real data.
commands() {
  cat <<'TABLE'
whole  simulate cohort --subjects 6 --nodes 6 --seed {1|2} --out out
whole  cpm --connectomes cohort/connectomes --behavior cohort/scores.tsv --target score --permutations {19|29} --out out
whole  cpm --connectomes cohort/connectomes --behavior cohort/scores.tsv --target score --permutations 19 --shard {1|2}/2 --out out
whole  cpm apply --model model/model.json --connectomes cohort/connectomes --behavior cohort/scores.tsv --seed {1|2} --out out
whole  edges --connectomes cohort/connectomes --behavior cohort/scores.tsv --target score --permutations {19|29} --out out
whole  edges --connectomes cohort/connectomes --behavior cohort/scores.tsv --target score --permutations 19 --shard {1|2}/2 --out out
whole  edges {--connectomes cohort/connectomes --behavior cohort/scores.tsv --target score --permutations 19 --shard 1/1 --out|merge} out
whole  quest simulate --true-threshold -1 --runs 3 --seed {1|2} --out out
whole  quest fit trials.csv --intensity b --scale linear --correct hit --guess {1|1.1} --out out
whole  weber fit trials.csv --n1 a --n2 b --correct hit --method {ml|bayes} --out out
whole  psychometric fit trials.csv --level b --correct hit --shape {weibull|logistic} --out out
whole  stats aggregate trials.csv --by hit --columns b --statistic {mean|median} --out out/means.tsv
whole  stats regress trials.csv --formula b~{hit|1} --save out/rows.tsv
whole  stats describe cohort/scores.tsv --outliers {1|2} --drop-outliers --save out/kept.tsv
whole  stats t-test cohort/scores.tsv --column score --mu {90|100} --plot out/test.svg
whole  fmri simulate --subjects 2 --volumes 20 --voxel-size 12 --nodes 20 --seed {1|2} --out out
whole  fmri connectome scan.nii.gz --atlas scans/atlas.nii.gz --drop-volumes {0|1} --out out
stages fmri run scans out participant --atlas scans/atlas.nii.gz --strategy none --drop-volumes {0|1}
whole  fmri fetch {--list|shen268} --mirror MIRROR/data/atlases
whole  fmri preprocess data/studyforrest/sub-02/func/sub-02_task-oneback_run-1_bold.nii.gz --t1 data/studyforrest/sub-02/anat/sub-02_T1w.nii.gz --template data/mni152/MNI152_T1_2mm.nii.gz --template-mask data/mni152/MNI152_T1_2mm_brain_mask.nii.gz --drop-volumes {130|131} --out out
whole  fmri unwarp data/raw/ge-opposite-pairs/sub-01/fmap/sub-01_dir-AP_run-{1|2}_epi.nii.gz data/raw/ge-opposite-pairs/sub-01/fmap/sub-01_dir-PA_run-1_epi.nii.gz --out out
whole  neuromarker init out/{first|second}.toml
whole  neuromarker simulate --format connectomes --subjects 10,10,10 --nodes 20 --seed {1|2} --out out
stages neuromarker run study/{a|b}.toml --out out
whole  neuromarker reproduce --authors-data data/neuromarker-paper {--json|--node-table=data/atlases/shen268_nodes.tsv} --out out
whole  enumeration stimuli --sets squares --images 1 --seed {1|2} --out out
stages enumeration run --training-images 200 --validation-images 20 --test-images 200 --tuning-images 200 --dense-units 8 --hcnn-epochs {1|2} --dbn-units 8,8 --dbn-epochs 1,1 --out out
stages enumeration {train --training-images 200 --validation-images 20 --test-images 200 --tuning-images 200 --dense-units 8 --hcnn-epochs 1 --dbn-units 8,8 --dbn-epochs 1,1|analyze} --out out
stages number-line run --side 40 --width 0.1 --epochs 1 --steps {2|3} --images 2 --parts line --out out
stages number-units select --numbers 1,9 --images 2 --seeds 1 --seed {1|2} --out out
TABLE
}

make_inputs() {
  numerus simulate cohort --subjects 30 --nodes 12 --effect 0.7 --out cohort
  numerus cpm --connectomes cohort/connectomes --behavior cohort/scores.tsv --target score \
    --permutations 0 --out model
  numerus fmri simulate --subjects 3 --volumes 30 --voxel-size 12 --nodes 20 --out scans
  cp "$(find scans -name '*preproc_bold.nii.gz' -print -quit)" scan.nii.gz
  numerus neuromarker simulate --format connectomes --subjects 30,12,12 --nodes 20 --effect-scale 2 \
    --out study
  sed -E 's/^permutations = [0-9_]+/permutations = 19/' study/study.toml >study/a.toml
  sed -E 's/^permutations = [0-9_]+/permutations = 29/' study/study.toml >study/b.toml
  awk 'BEGIN { print "a,b,hit"; for (b = 11; b < 50; b++) print "10," b "," (b > 15 || b % 2) }' \
    >trials.csv
}

# Serves the real data on this machine, for fetch.
start_mirror() {
  ln -s "$data" data
  touch mirror.log
  /usr/bin/python3 -u -m http.server 0 --bind 127.0.0.1 >mirror.log 2>&1 &
  server=$!
  until mirror=$(grep -o 'http://127.0.0.1:[0-9]*' mirror.log); do kill -0 $server && sleep 0.1; done
}

# The hash and name of each file that a user would see.
listing() { find out -name '.*' -prune -o -type f -print0 | sort -z | xargs -0r md5sum; }
restore() { rm -rf out && cp -a earlier out; }

fail() {
  echo "FAILED after $fault: $1"
  sed 's/^/    /' log
  failures=$((failures + 1))
}

# check STATUS STRICT: judges what a stopped run left, then runs it again.
check() {
  local summary
  listing >now
  cmp -s now new.md5 || (($1 != 0)) || fail "the status is 0, but the results are not all there"
  # A cohort's tables and report are finished if they list the subjects who were not done.
  if grep -q 'the disk is full' log && grep -q '^Kept .* participants.tsv says' log; then
    sed -Ei '\|  out/(figures/)?[^/]*$|d' now
  fi
  ! grep -vxFf old.md5 now | grep -vxFf new.md5 || fail "these files are of neither run"
  if [[ $2 == whole ]]; then
    cmp -s now old.md5 || cmp -s now new.md5 || fail "the earlier results were lost"
  fi
  while read -r _ summary; do
    beside() { grep -E "  ${summary%/*}/(figures/)?[^/]*$" "$1" || true; }
    [[ $(beside now) == "$(beside old.md5)" || $(beside now) == "$(beside new.md5)" ]] ||
      fail "$summary stands beside part of a run"
  done < <(grep '/summary.json$' now)
  cmp -s now new.md5 || numerus "${new[@]}" >log 2>&1 || fail "it does not run again"
  listing | cmp -s - new.md5 || fail "running it again gives other results"
  faults=$((faults + 1))
}

# inject CALL ACTION STRICT: the action at some of the command's calls of that kind, one at a time.
inject() {
  local calls at status
  # strace counts each thread's calls apart.
  calls=$(awk -v call="$1(" 'index($2, call) == 1 && ++n[$1] > most { most = n[$1] }
    END { print most + 0 }' trace)
  for at in $(seq "$points" | while read -r k; do echo $(((k * calls + points - 1) / points)); done | uniq); do
    ((at > 0)) || continue
    fault="$2 at $1 $at of $calls" status=0
    restore
    { strace -f -qq -o /dev/null -e trace="$1" -e inject="$1:$2:when=$at${4:-}" \
      numerus "${new[@]}" >log 2>&1 || status=$?; } 2>/dev/null
    [[ $2 != error=ENOSPC || $status == 0 ]] || grep -q 'the disk is full' log ||
      fail "the cause is not named"
    check $status "$3"
  done
}

try_command() {
  local strict=$1 status=0 first
  rm -rf out earlier && mkdir out
  numerus "${old[@]}" >log && listing >old.md5 && cp -a out earlier
  strace -f -qq -o trace -e trace=write,rename,fdatasync numerus "${new[@]}" >log
  listing >new.md5
  fault="a clean run"
  ! cmp -s old.md5 new.md5 || fail "the two runs must differ"

  inject fdatasync signal=INT "$strict"
  inject write signal=KILL "$strict"
  inject rename signal=TERM "$strict"
  # Only a kill amid the last renames may leave some files to the next run.
  inject rename signal=KILL stages
  inject fdatasync error=ENOSPC "$strict" +

  fault="a limit on the size of files"
  restore
  (trap '' XFSZ && exec prlimit --fsize=100 numerus "${new[@]}") 2>&1 | cat >log || status=$?
  check $status "$strict"

  fault="two runs at once"
  restore
  strace -f -qq -o /dev/null -e trace=rename -e inject=rename:delay_enter=10000 \
    numerus "${new[@]}" >log 2>&1 &
  first=$!
  sleep 0.05
  numerus "${old[@]}" >>log 2>&1 || true
  wait $first || true
  check 1 "$strict"
}

work=$(mktemp -d)
server='' mirror='' failures=0
trap '[[ -z $server ]] || kill $server; rm -rf "$work"' EXIT
cd "$work"
export NUMERUS_CACHE=out
make_inputs >/dev/null
[[ ! -d $data ]] || start_mirror

while read -r strict line <&3; do
  [[ $line =~ $pattern ]] || continue
  if [[ $line == *data/* && ! -d $data ]]; then
    echo "Skipped without NUMERUS_TEST_DATA: ${line:0:60}"
    continue
  fi
  line=${line//MIRROR/$mirror}
  read -ra old <<<"$(sed -E 's/\{([^|]*)\|[^}]*\}/\1/g' <<<"$line")"
  read -ra new <<<"$(sed -E 's/\{[^|]*\|([^}]*)\}/\1/g' <<<"$line")"
  faults=0
  try_command "$strict"
  echo "$faults faults: ${line:0:60}"
done 3< <(commands)
((failures == 0))
