#!/bin/bash
# An array of workers for a coordinator that runs elsewhere. Options given to sbatch override those below.
#
#   export NQUEENS_COORDINATOR=HOST:50051 NQUEENS_TLS_CA=$PWD/coordinator.crt NQUEENS_TOKEN_FILE=$PWD/worker.token
#   sbatch --array=1-100 --cpus-per-task=32 deploy/slurm/workers.sbatch
#
# When Slurm pre-empts or cancels a task it sends SIGTERM, and the worker hands its units back.
# A pre-empted task is requeued under PreemptMode=REQUEUE, but not under PreemptMode=CANCEL.
#
#SBATCH --job-name=nqueens
#SBATCH --array=1-4
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=600M
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=nqueens-%A_%a.log
set -euo pipefail

task=${SLURM_ARRAY_JOB_ID:?submit this script with sbatch}_$SLURM_ARRAY_TASK_ID
coordinator=${NQUEENS_COORDINATOR:?set it to the address of the coordinator}
# With neither this nor a scheme, the token would go out in the clear.
[[ $coordinator == *://* ]] || : "${NQUEENS_TLS_CA:?set it to the certificate of the coordinator, or of its authority}"

# Leave shortly before the time limit, so that the task ends as COMPLETED and not as TIMEOUT.
if [[ -z ${NQUEENS_MAX_RUNTIME:-} ]]; then
    end=$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs="$task" --format=%e) || end=unknown
    if [[ $end =~ ^[0-9]+$ ]]; then
        seconds=$((end - $(date +%s) - 30))
        export NQUEENS_MAX_RUNTIME=$((seconds > 1 ? seconds : 1))s
    fi
fi

# sbatch passes on its caller's variables, and a value from there would make all the nodes one machine.
# A node's name is unique only within its cluster.
export NQUEENS_MACHINE=$SLURMD_NODENAME.${NQUEENS_SITE:-$SLURM_CLUSTER_NAME}

# Not every site binds tasks to CPUs, so the number of threads is given rather than detected.
exec "${NQUEENS:-nqueens}" worker \
    --coordinator "$coordinator" \
    --name "$NQUEENS_MACHINE-$task" \
    --threads "$SLURM_CPUS_ON_NODE" \
    --idle-timeout "${NQUEENS_IDLE_TIMEOUT:-5m}"
