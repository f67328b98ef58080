#!/bin/bash
# An array that counts a shard of a plan in each task, with no coordinator and no network. merge.sbatch joins them.
#
#   export NQUEENS_PLAN=q28.plan NQUEENS_SHARDS=500
#   array=$(sbatch --parsable --array=1-500 --cpus-per-task=32 deploy/slurm/shards.sbatch)
#   sbatch --dependency=afterany:$array deploy/slurm/merge.sbatch
#
# A task stores its finished units, so it may be pre-empted, requeued or submitted again, and carries on.
# Shortly before its time limit it requeues itself.
#
#SBATCH --job-name=nqueens-shard
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=600M
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@90
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=nqueens-shard-%A_%a.log
set -euo pipefail

index=${SLURM_ARRAY_TASK_ID:?submit this script with sbatch --array}
# Not the size of the array, which is smaller when a site takes some of the shards, or runs the missing ones.
count=${NQUEENS_SHARDS:?set it to the number of shards that all sites share}
plan=${NQUEENS_PLAN:?set it to a file that nqueens plan wrote}
name=${NQUEENS_OUTPUT:-shards}/$index-of-$count
mkdir -p "$(dirname "$name")"

# sbatch passes on its caller's variables, and a value from there would make all the nodes one machine.
export NQUEENS_MACHINE=$SLURMD_NODENAME

out_of_time=false
trap 'out_of_time=true' USR1
# The file gets its name only once it is whole. Two tasks with one shard write apart, and the store lets only one count.
unfinished=$name.$SLURM_JOB_ID.tmp
trap 'rm -f "$unfinished"' EXIT
"${NQUEENS:-nqueens}" count --plan "$plan" --shard "$index/$count" --state "$name.state" \
    --threads "$SLURM_CPUS_ON_NODE" >"$unfinished" &
counting=$!

status=0
$out_of_time || wait $counting || status=$?
if $out_of_time; then
    kill -TERM $counting 2>/dev/null || true
    status=0
    wait $counting || status=$?
    ((status != 143)) || scontrol requeue "$SLURM_JOB_ID"
fi
((status == 0)) || exit $status
mv "$unfinished" "$name.jsonl"
