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

nqueens=${NQUEENS:-nqueens}
status=0
"$nqueens" merge "$@" "$shards"/*.jsonl >"$unfinished" || status=$?
# Missing shards leave a partial file, which is worth keeping. A conflict leaves none.
((status <= 1)) && [[ -s $unfinished ]] || exit $status

if [[ -e $merged ]]; then
    cmp -s "$unfinished" "$merged" && exit $status
    # Only the headers of one plan merge.
    "$nqueens" merge --partial <(head -n 1 "$merged") <(head -n 1 "$unfinished") &>/dev/null || (($? == 1)) || {
        echo "error: $merged is of another plan than $shards: move it away, and merge again" >&2
        exit 2
    }
    # It may hold shards that have since been purged, or that are in another folder.
    mv "$merged" "$merged.before-$SLURM_JOB_ID"
fi
mv "$unfinished" "$merged"
exit $status
