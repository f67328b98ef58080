#!/usr/bin/env bash
# Drives the API with grpcurl, which learns it by reflection alone.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need "$NQUEENS" grpcurl jq

make_tokens
start_coordinator --client-token-file "$scratch/client.token" --worker-token-file "$scratch/worker.token"
token=$(<"$scratch/client.token")

anonymous() { grpcurl -plaintext -max-time 180 -d "$2" "$NQUEENS_COORDINATOR" "$1"; }
call() {
    grpcurl -plaintext -max-time 180 -H "authorization: Bearer $token" -d "$2" "$NQUEENS_COORDINATOR" \
        "nqueens.v1.JobService/$1"
}
# refused CODE CAUSE RPC REQUEST
refused() {
    local output
    if output=$(call "$3" "$4" 2>&1); then fail "$3 accepted $4"; fi
    expect_in "the code for $3 $4" "Code: $1" "$output"
    expect_in "the message for $3 $4" "$2" "$output"
}
submit() { call SubmitJob "$1" | jq -c '{id}'; }
answer() { call WatchJob "$1" | jq -rs 'last.solutions'; }

step "reflection and health need no token"
expect_in "the services" nqueens.v1.JobService "$(grpcurl -plaintext "$NQUEENS_COORDINATOR" list)"
expect_in "reflection v1" nqueens.v1.JobService \
    "$(anonymous grpc.reflection.v1.ServerReflection/ServerReflectionInfo '{"list_services": ""}')"
expect "health" SERVING "$(anonymous grpc.health.v1.Health/Check '{}' | jq -r .status)"

step "a job has no answer until it has succeeded"
job=$(submit '{"n": 12, "request_id": "first"}')
expect "a retry" "$job" "$(submit '{"n": 12, "request_id": "first"}')"
expect "the waiting job" '["JOB_STATE_RUNNING",null]' "$(call GetJob "$job" | jq -c '[.state, .solutions]')"
daemon worker "$NQUEENS" worker --name only --threads 1 --token-file "$scratch/worker.token"
expect "Q(12)" 14200 "$(answer "$job")"
expect "updates of an ended job" 1 "$(call WatchJob "$job" | jq -s length)"
expect "the exported sum" 14200 "$(call ExportJob "$job" | jq -s '[.[].units[]?.solutions | tonumber] | add')"
expect "the workers" only "$(call ListWorkers '{}' | jq -r '.workers[].name')"

step "every kind of problem"
expect "Q(0)" 1 "$(answer "$(submit '{"n": 0}')")"
expect "Q(3)" 0 "$(answer "$(submit '{"n": 3}')")"
expect "Q(13) by checkerboard" 73712 "$(answer "$(submit '{"n": 13, "method": "METHOD_CHECKERBOARD"}')")"
expect "Nauck's puzzle" 2 "$(answer "$(submit '{"n": 8, "queens": ["b4", "d5"]}')")"
expect "distinct solutions" 12 "$(answer "$(submit '{"n": 8, "distinct": true}')")"

step "pages"
page=$(call ListJobs '{"page_size": 4}')
expect "the first page" 4 "$(jq '.jobs | length' <<<"$page")"
page=$(call ListJobs "$(jq '{page_size: 4, page_token: .nextPageToken}' <<<"$page")")
expect "the last page" '[2,null]' "$(jq -c '[(.jobs | length), .nextPageToken]' <<<"$page")"

step "pause, resume, cancel and delete"
huge=$(submit '{"n": 26}')
expect "pausing" JOB_STATE_PAUSED "$(call PauseJob "$huge" | jq -r .state)"
expect "resuming" JOB_STATE_RUNNING "$(call ResumeJob "$huge" | jq -r .state)"
refused FailedPrecondition cancel DeleteJob "$huge"
expect "cancelling" JOB_STATE_CANCELLED "$(call CancelJob "$huge" | jq -r .state)"
call DeleteJob "$huge" >/dev/null
refused NotFound "$(jq -r .id <<<"$huge")" GetJob "$huge"

step "refusals have the matching code, and the coordinator carries on"
refused InvalidArgument missing SubmitJob '{}'
refused InvalidArgument 33 SubmitJob '{"n": 33}'
refused InvalidArgument depth SubmitJob '{"n": 8, "prefix_depth": 9}'
refused InvalidArgument z9 SubmitJob '{"n": 8, "queens": ["z9"]}'
refused NotFound nonesuch WatchJob '{"id": "nonesuch"}'
refused FailedPrecondition succeeded CancelJob "$job"
token=wrong refused Unauthenticated token SubmitJob '{"n": 8}'
token=$(<"$scratch/worker.token") refused PermissionDenied token SubmitJob '{"n": 8}'
expect "Q(8)" 92 "$(answer "$(submit '{"n": 8}')")"
