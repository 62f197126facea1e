#!/usr/bin/env bash
# Runs a cohort with one failing subject through a real one-node Slurm, then CPM. Needs root.
# The cluster lives in namespaces of its own: it has only a loopback network, cannot meet a Slurm
# that the machine already has, and every process of it ends with this script.
set -euo pipefail

if [[ ${1:-} != --inside ]]; then
  exec unshare --net --uts --pid --fork --kill-child --mount-proc bash "$0" --inside
fi
hostname localhost
ip link set lo up
# Slurm resolves no IPv4 name on a machine whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

numerus=$PWD/build/bin/numerus
work=$(mktemp -d)
chmod 755 "$work"
cluster=$work/cluster
export SLURM_CONF=$cluster/slurm.conf
daemons=()

stop() {
  local status=$?
  if ((status != 0)); then tail -n 20 "$cluster"/*.log "$work"/out*/logs/*.log || true; fi
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  cd / && rm -rf "$work"
}
trap stop EXIT

fail() {
  echo "slurm: FAILED: $1" >&2
  exit 1
}

# wait_for SECONDS WHAT COMMAND...
wait_for() {
  local deadline=$((SECONDS + $1))
  until "${@:3}"; do
    ((SECONDS < deadline)) || fail "timed out waiting for $2"
    sleep 0.3
  done
}

start_cluster() {
  mkdir -p "$cluster"/{state,spool}
  (umask 077 && head -c 128 /dev/urandom >"$cluster/munge.key")
  cat >"$SLURM_CONF" <<CONF
ClusterName=numerus
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$cluster/munge.socket
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmdPidFile=$cluster/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000
PartitionName=short Nodes=localhost MaxTime=10 State=UP
CONF
  munged --foreground --force --key-file "$cluster/munge.key" --socket "$cluster/munge.socket" \
    --pid-file "$cluster/munged.pid" --seed-file "$cluster/munged.seed" &>"$cluster/munged.log" &
  daemons+=($!)
  wait_for 10 munged test -S "$cluster/munge.socket"
  slurmctld -D &>"$cluster/slurmctld.log" &
  daemons+=($!)
  slurmd -D -N localhost &>"$cluster/slurmd.log" &
  daemons+=($!)
  wait_for 30 "the node" node_is_idle
}

node_is_idle() { [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
jobs_in_state() { squeue --noheader --states="$1" --name="$2" --array | wc -l; }
# The group report and summary name the command, which differs.
same_results() { diff -r -x .numerus -x logs -x report.html -x summary.json "$1" "$2"; }

start_cluster
cd "$work"
"$numerus" fmri simulate --subjects 7 --volumes 120 --out scans >/dev/null
bad_scan=$(echo scans/sub-05/func/*_bold.nii.gz)
cp "$bad_scan" whole.nii.gz
truncate --size 50000 "$bad_scan"

# Quotes, a command and one of Slurm's own file name patterns must all stay text.
out="out a'; \$(touch ran) %j"
options=(participant --atlas scans/atlas.nii.gz --strategy neuromarker)
submit=("$numerus" fmri run scans "$out" "${options[@]}" --slurm --array-size 3)

# No partition is the default, so this shows that --sbatch-args arrives.
if "${submit[@]}" 2>/dev/null; then fail "a job without a partition was reported as submitted"; fi
"${submit[@]}" --sbatch-args '--partition=short --time=5'
wait_for 120 "the jobs" queue_is_empty

[[ $(jobs_in_state FAILED numerus-fmri) == 1 ]] || fail "one task of the array should fail"
[[ $(jobs_in_state COMPLETED numerus-fmri) == 2 ]] || fail "two tasks should complete"
[[ $(jobs_in_state COMPLETED numerus-fmri-final) == 1 ]] || fail "the group job should complete"
grep -q 'sub-05_task-rest failed' "$out"/logs/*_2.log || fail "the second log should name sub-05"
grep -qP '^sub-05\t.*\tfalse\t"?failed' "$out/participants.tsv" || fail "sub-05 should be left out"
[[ ! -e ran ]] || fail "the folder's name was run as a command"
"$numerus" fmri run scans local "${options[@]}" &>/dev/null && fail "sub-05 should fail locally too"
same_results "$out" local || fail "Slurm and a local run differ"

cp whole.nii.gz "$bad_scan"
"${submit[@]}" --sbatch-args '--partition=short --mem-per-cpu=400M'
wait_for 120 "the second submission" queue_is_empty
[[ $(grep -cP '\ttrue\t' "$out/participants.tsv") == 7 ]] || fail "all seven should be kept now"
grep -q '^1 processed, 1 up to date' "$out"/logs/*_2.log || fail "only sub-05 should be redone"

predict=("$numerus" cpm --connectomes "$out" --target score --confounds mean_fd --permutations 300)
"${predict[@]}" --out whole >/dev/null
"${predict[@]}" --out "merged $out" --slurm --sbatch-args --partition=short
wait_for 120 "the permutations" queue_is_empty
[[ $(jobs_in_state COMPLETED numerus-cpm) == 3 ]] || fail "three shards of CPM should complete"
diff -r -x .numerus -x logs -x shards -x report.html -x summary.json whole "merged $out" ||
  fail "merged shards and one run differ"
echo "slurm: passed"
