#!/usr/bin/env bash
# Checks /metrics with promtool, and that its values follow what happens in a cluster.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need "$NQUEENS" curl jq promtool

make_tokens
start_coordinator --lease-timeout 3s --recheck 50 \
    --client-token-file "$scratch/client.token" --worker-token-file "$scratch/worker.token"
export NQUEENS_TOKEN_FILE=$scratch/client.token
worker=("$NQUEENS" worker --threads 1 --token-file "$scratch/worker.token")

scrape() { curl -fsS --oauth2-bearer "$(<"$scratch/client.token")" "http://$http_address/metrics"; }
http_status() { curl -sS -o /dev/null -w '%{http_code}' "${@:2}" "http://$http_address$1"; }
lint() { scrape | promtool check metrics; }
metric() { scrape | awk -v name="nqueens_$1" '$1 == name { print $2 + 0 }'; }
is_positive() { jq -e '. > 0' <<<"$(metric "$1" | grep . || echo 0)"; }

step "only the client token opens the port, and only for reading"
for path in / /metrics /page/status.json; do
    expect "$path with no token" 401 "$(http_status $path)"
    expect "$path with the worker token" 401 "$(http_status $path --oauth2-bearer "$(<"$scratch/worker.token")")"
    expect "$path with the client token" 200 "$(http_status $path --oauth2-bearer "$(<"$scratch/client.token")")"
    expect "a POST to $path" 405 "$(http_status $path --request POST)"
done

step "an empty coordinator"
lint
expect "running jobs" 0 "$(metric 'jobs{state="running"}')"

step "a job that waits for workers"
submit_long_job
units=$(job_field unitsTotal)
expect "running jobs" 1 "$(metric 'jobs{state="running"}')"
expect "the queue" "$units" "$(metric units_queued)"
expect "the job's units" "$units" "$(metric "job_units{job_id=\"$job\"}")"

step "a worker that freezes"
daemon frozen "${worker[@]}" --kernel plain
frozen=$!
on_exit kill -CONT $frozen
eventually is_positive "job_eta_seconds{job_id=\"$job\"}"
eventually prints 1 metric 'workers{state="busy"}'
lint
expect "the documented metrics" "$(scrape | awk '$2 == "TYPE" { print $3 }' | sort)" \
    "$(grep -oP '^\| .\Knqueens_\w+' docs/monitoring.md | sort)"
kill -STOP $frozen
eventually is_positive leases_expired_total
eventually prints 0 metric units_leased

step "a finished job"
daemon first "${worker[@]}"
daemon second "${worker[@]}"
expect_exact_total
lint
expect "units done" "$units" "$(metric units_done_total)"
expect "the queue" 0 "$(metric units_queued)"
expect "disagreements" 0 "$(metric disagreements_total)"
expect "succeeded jobs" 1 "$(metric 'jobs{state="succeeded"}')"
for name in rechecks_total store_commit_seconds_count units_requeued_total work_seconds_total workers_lost_total; do
    is_positive $name >/dev/null || fail "$name is not above 0"
done

step "the alerts use metrics that exist, and fire when they should"
names=$(grep -oP '\bnqueens_\w+' deploy/prometheus/alerts.yml)
for name in $names; do expect_in "the metrics" "TYPE $name " "$(scrape)"; done
promtool check rules deploy/prometheus/alerts.yml >/dev/null
promtool test rules tests/alerts.yml >"$scratch/alerts.log" 2>&1
