#!/bin/bash
# An array that counts a shard of a plan in each task, with no coordinator and no network. merge.sbatch joins them.
#
#   export NQUEENS_PLAN=q28.plan NQUEENS_SHARDS=500
#   arrays=$(deploy/slurm/submit-shards 1-500 --cpus-per-task=32)
#   sbatch --dependency=afterany:$arrays deploy/slurm/merge.sbatch
#
# Slurm limits an array's indexes, so a task's shard is its index plus this script's argument, if it has one.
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

index=$((${SLURM_ARRAY_TASK_ID:?submit this script with sbatch --array} + ${1:-0}))
# Not the size of the array, which is smaller when a site takes some of the shards, or runs the missing ones.
count=${NQUEENS_SHARDS:?set it to the number of shards that all sites share}
plan=${NQUEENS_PLAN:?set it to a file that nqueens plan wrote}
folder=${NQUEENS_OUTPUT:-shards}
name=$folder/$index-of-$count
mkdir -p "$folder"

# The file gets its name only once it is whole. Two tasks with one shard write apart, and the store lets only one count.
unfinished=$name.$SLURM_JOB_ID.tmp
trap 'rm -f "$unfinished"' EXIT

# Another plan's shards would take these names, so a folder belongs to the first plan that is counted in it.
if [[ ! -e $folder/plan ]]; then
    cat "$plan" >"$unfinished"
    mv -n "$unfinished" "$folder/plan" || true
fi
if ! cmp -s "$plan" "$folder/plan"; then
    echo "error: $plan is not $folder/plan, whose shards are there: set NQUEENS_OUTPUT to another folder" >&2
    exit 2
fi

# sbatch passes on its caller's variables, and a value from there would make all the nodes one machine.
# A node's name is unique only within its cluster.
export NQUEENS_MACHINE=$SLURMD_NODENAME.${NQUEENS_SITE:-$SLURM_CLUSTER_NAME}

out_of_time=false
trap 'out_of_time=true' USR1
"${NQUEENS:-nqueens}" count --plan "$plan" --shard "$index/$count" --state "$name.state" \
    --threads "$SLURM_CPUS_ON_NODE" >"$unfinished" &
counting=$!

status=0
$out_of_time || wait $counting || status=$?
if $out_of_time; then
    kill -TERM $counting 2>/dev/null || true
    status=0
    wait $counting || status=$?
    # Not SLURM_JOB_ID, which in an array's last task is the id of the whole array.
    ((status != 143)) || scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
((status == 0)) || exit $status
mv "$unfinished" "$name.jsonl"
