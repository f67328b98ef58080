#!/usr/bin/env bash
# Runs deploy/slurm on a one-node Slurm of its own: an array of workers that is pre-empted, times out and falls idle.
# Needs root, two CPUs, and Debian's slurmctld, slurmd, slurm-client and munge.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need "$NQUEENS" jq munged openssl python3 sbatch slurmctld slurmd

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
MaxArraySize=3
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
make_certificate
start_coordinator --client-token-file "$scratch/client.token" --worker-token-file "$scratch/worker.token" \
    --tls-cert "$scratch/coordinator.crt" --tls-key "$scratch/coordinator.key"

step "a worker that has no certificate to trust does not start"
array=$(submit_workers --array=1)
eventually prints FAILED task_states "$array"
expect_in "its log" NQUEENS_TLS_CA "$(<"$scratch/nqueens-${array}_1.log")"

export NQUEENS_TOKEN_FILE=$scratch/client.token NQUEENS_TLS_CA=$scratch/coordinator.crt NQUEENS_TLS_SERVER_NAME=coordinator
submit_long_job

step "each worker of an array keeps to the one CPU that it was given"
array=$(NQUEENS_KERNEL=plain NQUEENS_MACHINE=login submit_workers --array=1-2)
eventually prints 2 count_workers BUSY
expect "the machines" $node.test "$(machines)"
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

step "shards above the highest index are counted with no coordinator, and the merge names those left out"
"$NQUEENS" plan 18 --method prefix >"$scratch/q18.plan"
export NQUEENS NQUEENS_PLAN=q18.plan NQUEENS_SHARDS=4
submit_shards() { deploy/slurm/submit-shards "$1" --chdir="$scratch" --cpus-per-task=1; }
submit_merge() { sbatch --parsable --chdir="$scratch" --dependency="afterany:$1" deploy/slurm/merge.sbatch; }
has_units() { (($(client jobs --state "$scratch/shards/$1-of-4.state" --json | jq -r '.jobs[0].unitsDone') > 0)); }
times_resumed() { grep -c resuming "$scratch/nqueens-shard-$1.log"; }
restarts() { scontrol show job "$1" | grep -oP 'Restarts=\K\d+'; }
merge=$(submit_merge "$(NQUEENS_SITE=north submit_shards 3-4)")
eventually prints FAILED task_states "$merge"
expect_in "the merge's log" "run shards 1/4, 2/4" "$(<"$scratch/nqueens-merge-$merge.log")"
cp "$scratch/merged.jsonl" "$scratch/partial.jsonl"

step "shards carry on after pre-emption"
array=$(NQUEENS_KERNEL=plain NQUEENS_MACHINE=login submit_shards "1/4, 2/4")
eventually has_units 1
eventually has_units 2
pre_empt
scancel "$urgent"
for task in 1 2; do eventually prints 1 times_resumed "${array}_$task"; done

step "the last task is warned of its time limit, and requeues itself alone"
scancel --batch --signal=USR1 "${array}_2"
eventually prints 2 times_resumed "${array}_2"
expect "the other task's restarts" 1 "$(restarts "${array}_1")"
scancel "$array"
eventually prints "" squeue --noheader
[[ ! -e $scratch/shards/2-of-4.jsonl ]] || fail "an unfinished shard left a file"

step "all are submitted again, and merge to the exact total"
arrays=$(submit_shards 1-4)
merge=$(submit_merge "$arrays")
eventually prints COMPLETED task_states "$merge"
expect "Q(18), and who counted it" "666090624 $node.north $node.test" \
    "$(client verify "$scratch/merged.jsonl" --json | jq -r '[.solutions] + .provenance.machines | join(" ")')"
expect "the times that it resumed" 1 "$(times_resumed "${arrays%:*}_2")"
cmp "$scratch/partial.jsonl" "$scratch/merged.jsonl.before-$merge"

step "another plan overwrites neither those shards nor their merge"
"$NQUEENS" plan 9 >"$scratch/q9.plan"
export NQUEENS_PLAN=q9.plan
before=$(cat "$scratch"/{merged,shards/*}.jsonl | sha256sum)
array=$(submit_shards 1)
merge=$(NQUEENS_OUTPUT=other submit_merge "$(NQUEENS_OUTPUT=other NQUEENS_SHARDS=1 submit_shards 1)")
eventually prints "FAILED FAILED" task_states "$array,$merge"
expect_in "the shard's log" NQUEENS_OUTPUT "$(<"$scratch/nqueens-shard-${array}_1.log")"
expect_in "the merge's log" "of another plan" "$(<"$scratch/nqueens-merge-$merge.log")"
expect "the first plan's files" "$before" "$(cat "$scratch"/{merged,shards/*}.jsonl | sha256sum)"
