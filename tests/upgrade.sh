#!/usr/bin/env bash
# Upgrades each side of a cluster from the first release, in the middle of a job.
# NQUEENS_RELEASED may name that release's binary. Otherwise it is built from the history.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need jq git

RELEASE=346285b
BOARD=(18 --method prefix)
COUNT=666090624

if [[ -z ${NQUEENS_RELEASED:-} ]]; then
    step "Building the release"
    mkdir "$scratch/release"
    git archive $RELEASE | tar --extract --directory "$scratch/release"
    seed_target "$scratch/release/target"
    (cd "$scratch/release" && cargo build --quiet --locked --target-dir target)
    NQUEENS_RELEASED=$scratch/release/target/debug/nqueens
fi
old=$NQUEENS_RELEASED new=$NQUEENS
NQUEENS_COORDINATOR=127.0.0.1:$(free_port)
export NQUEENS_COORDINATOR
client() { "$old" "$@"; }

# launch NAME COMMAND...: as `daemon`, and `halt SIGNAL NAME` ends it sooner.
declare -A pids
launch() {
    "${@:2}" >>"$scratch/$1.log" 2>&1 &
    pids[$1]=$!
}
halt() {
    kill "-$1" "${pids[$2]}"
    wait "${pids[$2]}" 2>/dev/null || true
    unset "pids[$2]"
}
# shellcheck disable=SC2016 # it is evaluated at the exit
on_exit 'kill -KILL "${pids[@]}"'

coordinate() { launch coordinator "$1" coordinator --listen "$NQUEENS_COORDINATOR" --state "$scratch/state"; }
serve() { coordinate "$1" && eventually "$1" health; }
refuses() { if "${@:2}" 2>"$scratch/refusal"; then fail "this should fail: ${*:2}"; else expect_in "the refusal" "$1" "$(<"$scratch/refusal")"; fi; }
# What the release's own audit files say, whoever exported them.
essence() { jq --compact-output '{job, state, plan, units, total, solutions, unit, worker, confirmedBy}' "$1"; }

step "Jobs in every state, on the release"
serve "$old"
launch ann "$old" worker --name ann --threads 1 --kernel plain
launch bo "$old" worker --name bo --threads 1 --kernel plain
eventually prints 2 count_workers
finished=$(client submit 11 --distinct --units 30 --recheck 100)
expect "the distinct solutions of N=11" 341 "$(client wait "$finished")"
job=$(client submit "${BOARD[@]}") && expect_progress && client cancel "$job" >/dev/null && cancelled=$job
job=$(client submit "${BOARD[@]}" --recheck 10) && expect_progress && client pause "$job" >/dev/null && paused=$job
job=$(client submit "${BOARD[@]}" --recheck 10) && expect_progress
for id in "$finished" "$cancelled" "$paused"; do client export "$id" >"$scratch/$id.before"; done

step "A new worker and a new client, with the released coordinator"
halt TERM bo
launch bo "$new" worker --name bo --machine host-b --threads 1 --kernel plain
bo_has_counted() { client workers --json | jq --exit-status '.workers[] | select(.name == "bo" and .unitsDone != "0")'; }
eventually bo_has_counted
expect "Q(8)" 92 "$("$new" submit 8 --wait)"
"$new" export "$finished" | "$new" verify - >/dev/null
refuses "too old" "$new" submit 8 --label new
refuses "too old" "$new" submit 8 --white-rows 5a
refuses "too old" "$new" bar host-b

step "The new binary reads the store of the running release"
for id in "$finished" "$cancelled" "$paused"; do
    expect "the export of $id" "$(essence "$scratch/$id.before")" "$(essence <("$new" export "$id" --state "$scratch/state"))"
done

step "The coordinator is upgraded, and killed again and again as it starts"
launch waiting "$old" wait "$job"
done_before=$(job_field unitsDone)
halt KILL coordinator
for moment in 0.005 0.01 0.015 0.02 0.03 0.05 0.08; do
    coordinate "$new" && sleep $moment && halt KILL coordinator
done
serve "$new"
(($(job_field unitsDone) >= done_before)) || fail "the upgrade lost units"
for id in "$finished" "$cancelled" "$paused"; do
    expect "the export of $id" "$(<"$scratch/$id.before")" "$(client export "$id")"
done
expect_progress

step "Released workers and clients finish the jobs"
halt TERM ann
launch ann "$old" worker --name ann --threads 1
launch cy "$new" worker --name cy --threads 1
client resume "$paused" >/dev/null
expect_exact_total
job=$paused && expect_exact_total
"$new" verify "$scratch/$finished.before" >/dev/null
client jobs >/dev/null

step "A job takes the new scheme only while every worker knows it"
scheme_of() { "$new" status "$1" --json | jq -r .scheme; }
job=$(client submit 26) && expect "the scheme beside a released worker" checkerboard/1 "$(scheme_of "$job")"
client cancel "$job" >/dev/null
for worker in ann bo cy; do halt TERM $worker; done
job=$(client submit 26) && expect "the scheme with no workers" checkerboard/3 "$(scheme_of "$job")"
launch ann "$old" worker --name ann --threads 1
eventually prints checkerboard/1 scheme_of "$job"
eventually prints 1 count_workers BUSY
client cancel "$job" >/dev/null

step "A local count that the release left half done"
launch count "$old" count 18 --method checkerboard --kernel plain --threads 1 --state "$scratch/local"
has_begun() { "$old" jobs --state "$scratch/local" --json | jq --exit-status '.jobs[0].unitsDone != "0"'; }
eventually has_begun
halt KILL count
expect "Q(18)" $COUNT "$("$new" count 18 --method checkerboard --state "$scratch/local" 2>"$scratch/resume.log")"
expect_in "the resumed count" "resuming job" "$(<"$scratch/resume.log")"
refuses "format 2" "$old" jobs --state "$scratch/local"
