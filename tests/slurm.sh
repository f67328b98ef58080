#!/usr/bin/env bash
# Runs deploy/slurm on a one-node Slurm of its own: an array of workers that is pre-empted, times out and falls idle.
# Needs root, two CPUs, and Debian's slurmctld, slurmd, slurm-client and munge.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need "$NQUEENS" jq munged python3 sbatch slurmctld slurmd

submit_workers() {
    NQUEENS=$NQUEENS NQUEENS_TOKEN_FILE=$scratch/worker.token \
        sbatch --parsable --chdir="$scratch" --cpus-per-task=1 "$@" deploy/slurm/workers.sbatch
}
task_states() { squeue --noheader --array --states=all --jobs="$1" --format=%T | xargs; }
# Sets $urgent to a job that has taken the whole node.
pre_empt() {
    urgent=$(sbatch --parsable --partition=urgent --cpus-per-task=2 --mem=10M --output=/dev/null --wrap 'sleep 600')
    eventually prints RUNNING task_states "$urgent"
}
cpus_of_task() {
    local id pid
    id=$(squeue --noheader --jobs="$1" --format=%A)
    pid=$(scontrol listpids "$id" "$node" | awk 'NR == 2 { print $1 }')
    awk '/^Cpus_allowed_list/ { print $2 }' "/proc/$pid/status"
}

step "start Slurm"
chmod 755 "$scratch"
mkdir "$scratch"/{slurmctld,slurmd}
(umask 077 && head -c 128 /dev/urandom >"$scratch/munge.key")
# Not the host's name, which is what a worker would call its machine anyway.
node=node17
export SLURM_CONF=$scratch/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$scratch/munge.socket,cred_expire=10
StateSaveLocation=$scratch/slurmctld
SlurmdSpoolDir=$scratch/slurmd
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=2,batch_sched_delay=0
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=2000
PartitionName=spare Nodes=$node Default=YES PriorityTier=1
PartitionName=disposable Nodes=$node PriorityTier=1 PreemptMode=CANCEL
PartitionName=urgent Nodes=$node PriorityTier=2
CONF
daemon munged munged --foreground --force --key-file="$scratch/munge.key" --socket="$scratch/munge.socket" \
    --pid-file="$scratch/munge.pid" --seed-file="$scratch/munge.seed"
eventually test -S "$scratch/munge.socket"
daemon slurmctld slurmctld -D
daemon slurmd slurmd -D -N "$node"
on_exit "scancel --me; (eventually prints '' squeue --noheader)"
eventually prints idle sinfo --noheader --partition=spare --format=%T

make_tokens
start_coordinator --client-token-file "$scratch/client.token" --worker-token-file "$scratch/worker.token"
export NQUEENS_TOKEN_FILE=$scratch/client.token
submit_long_job

step "each worker of an array keeps to the one CPU that it was given"
array=$(NQUEENS_KERNEL=plain NQUEENS_MACHINE=login submit_workers --array=1-2)
eventually prints 2 count_workers BUSY
expect "the machines" $node "$(machines)"
expect "the workers' threads" "1 1" "$(client workers --json | jq '.workers[].threads' | xargs)"
cpus="$(cpus_of_task "${array}_1") $(cpus_of_task "${array}_2")"
[[ $cpus =~ ^([0-9]+)\ ([0-9]+)$ && ${BASH_REMATCH[1]} != "${BASH_REMATCH[2]}" ]] || fail "the workers have CPUs $cpus"
expect_progress

step "pre-empted workers hand their units back"
pre_empt
eventually prints 2 logged "worker left"
eventually prints 0 job_field unitsLeased

step "Slurm requeues them, and they carry on"
scancel "$urgent"
eventually prints 2 count_workers BUSY
expect_progress
scancel "$array"
eventually prints 0 count_workers

step "under PreemptMode=CANCEL a worker hands its units back too, but is not requeued"
array=$(NQUEENS_KERNEL=plain submit_workers --array=1 --partition=disposable)
eventually prints 1 count_workers BUSY
pre_empt
eventually prints PREEMPTED task_states "$array"
eventually prints 0 job_field unitsLeased
scancel "$urgent"

step "a worker leaves by itself before its time limit"
array=$(NQUEENS_KERNEL=plain submit_workers --array=1 --time=1)
eventually prints COMPLETED task_states "$array"
expect "the job's state" JOB_STATE_RUNNING "$(job_field state)"

step "workers finish the job, and give their CPUs back once idle"
array=$(NQUEENS_IDLE_TIMEOUT=3s submit_workers --array=1-2)
expect_exact_total
eventually prints "COMPLETED COMPLETED" task_states "$array"
expect "workers lost" 0 "$(logged "worker lost")"

step "an array counts shards with no coordinator, and its merge names the one that was left out"
"$NQUEENS" plan 18 --method prefix >"$scratch/q18.plan"
export NQUEENS NQUEENS_PLAN=q18.plan NQUEENS_SHARDS=3
submit_shards() { sbatch --parsable --chdir="$scratch" --cpus-per-task=1 "$@" deploy/slurm/shards.sbatch; }
submit_merge() { sbatch --parsable --chdir="$scratch" --dependency="afterany:$1" deploy/slurm/merge.sbatch; }
shard_exceeds() { (($(client jobs --state "$scratch/shards/2-of-3.state" --json | jq -r '.jobs[0].unitsDone') > $1)); }
times_resumed() { cat "$scratch"/nqueens-shard-*_2.log | grep -c resuming; }
merge=$(submit_merge "$(submit_shards --array=1,3)")
eventually prints FAILED task_states "$merge"
expect_in "the merge's log" "run shard 2/3" "$(<"$scratch/nqueens-merge-$merge.log")"

step "a shard carries on after pre-emption, and requeues itself when it is warned of its time limit"
array=$(NQUEENS_KERNEL=plain NQUEENS_MACHINE=login submit_shards --array=2)
eventually shard_exceeds 0
pre_empt
scancel "$urgent"
eventually prints 1 times_resumed
scancel --batch --signal=USR1 "$array"
eventually prints 2 times_resumed
scancel "$array"
[[ ! -e $scratch/shards/2-of-3.jsonl ]] || fail "an unfinished shard left a file"

step "the whole array is submitted again, and merges to the exact total"
merge=$(submit_merge "$(submit_shards --array=1-3)")
eventually prints COMPLETED task_states "$merge"
expect "Q(18), and who counted it" "666090624 $node" \
    "$(client verify "$scratch/merged.jsonl" --json | jq -r '[.solutions] + .provenance.machines | join(" ")')"
expect "the times that it resumed" 3 "$(times_resumed)"
