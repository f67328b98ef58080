#!/bin/bash
# Merges what shards.sbatch has counted into merged.jsonl, beside the shards' folder.
# If shards are missing, the file is a partial one, the log names them, and the job fails. A site that counts only some
# of the shards passes --partial after the script's name, and sends its merged.jsonl to be merged with the others'.
#
#SBATCH --job-name=nqueens-merge
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --mem=1G
#SBATCH --time=00:30:00
#SBATCH --output=nqueens-merge-%j.log
set -euo pipefail

shards=${NQUEENS_OUTPUT:-shards}
merged=$(dirname "$shards")/merged.jsonl
unfinished=$merged.${SLURM_JOB_ID:?submit this script with sbatch}.tmp
trap 'rm -f "$unfinished"' EXIT

status=0
"${NQUEENS:-nqueens}" merge "$@" "$shards"/*.jsonl >"$unfinished" || status=$?
# Missing shards leave a partial file, which is worth keeping. A conflict leaves none.
if ((status == 0)) || { ((status == 1)) && [[ -s $unfinished ]]; }; then mv "$unfinished" "$merged"; fi
exit $status
