#!/usr/bin/env bash
# Deploys deploy/swarm on a one-node swarm of its own, renews its certificate, and scales, drains and updates it mid-job.
# Set NQUEENS_IMAGE to test that image instead of building one.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need docker curl jq openssl python3
[[ $(docker info --format '{{.Swarm.LocalNodeState}}') == inactive ]] ||
    fail "this Docker engine is in a swarm already, and the test would dissolve it"

stack=nqueens-test-$$
coordinator() { docker ps --quiet --filter "label=com.docker.swarm.service.name=${stack}_coordinator"; }
client() { docker exec --interactive "$(coordinator)" nqueens "$@"; }
coordinator_log() { docker logs "$(coordinator)" 2>&1; }
update_workers() { docker service update --detach --no-resolve-image "$@" "${stack}_worker" >/dev/null; }
worker_kernels() { client workers --json | jq -r '[.workers[].kernel] | join(" ")'; }
worker_tasks() { docker service ps --filter desired-state=running --format '{{.CurrentState}}' "${stack}_worker"; }
task_states() { worker_tasks | cut -d' ' -f1 | sort | xargs; }
deploy() {
    NQUEENS_IMAGE=$image docker stack deploy --resolve-image never --compose-file deploy/swarm/stack.yml "$stack" \
        >>"$scratch/deploy.log" 2>&1
}
# From outside the swarm, through the published port.
outside() {
    docker run --rm --network host --volume "$scratch/coordinator.crt:/ca.crt:ro" "$image" "$@" \
        --coordinator "127.0.0.1:$GRPC_PORT"
}
page_status() {
    curl -sS -o /dev/null -w '%{http_code}' --noproxy '*' --cacert "$scratch/coordinator.crt" \
        --resolve "coordinator:$HTTP_PORT:127.0.0.1" "$@" "https://coordinator:$HTTP_PORT/"
}
coordinator_health() { docker inspect --format '{{.State.Health.Status}}' "$(coordinator)"; }
make_tls_secrets() {
    chmod a+r "$scratch/coordinator.crt"
    docker secret create "nqueens-tls-cert${TLS_SUFFIX:-}" "$scratch/coordinator.crt"
    docker secret create "nqueens-tls-key${TLS_SUFFIX:-}" "$scratch/coordinator.key"
    docker secret create "nqueens-tls-ca${TLS_SUFFIX:-}" "$scratch/coordinator.crt"
} >/dev/null

# Leaving the swarm while tasks are still there would strand their containers and network.
remove_stack() {
    local ours=(--quiet --filter "label=com.docker.stack.namespace=$stack")
    docker stack rm "$stack"
    eventually prints "" docker ps --all "${ours[@]}"
    eventually prints "" docker network ls "${ours[@]}"
    docker volume rm "${stack}_state"
}

step "deploy the stack: a coordinator whose certificate has expired is healthy"
build_image
docker network inspect docker_gwbridge >/dev/null 2>&1 || on_exit docker network rm docker_gwbridge
docker swarm init --advertise-addr 127.0.0.1 --listen-addr "127.0.0.1:$(free_port)" >/dev/null
on_exit docker swarm leave --force
on_exit "(remove_stack)"
on_exit "docker stack ps --no-trunc $stack >$scratch/tasks.log; docker logs \$(coordinator) >$scratch/coordinator.log 2>&1"
node=$(docker info --format '{{.Swarm.NodeID}}')
docker node update --label-add nqueens.state=true "$node" >/dev/null
make_expired_certificate
make_tls_secrets
make_tokens
token=$(<"$scratch/client.token")
for role in client worker; do docker secret create "nqueens-$role-token" "$scratch/$role.token" >/dev/null; done
GRPC_PORT=$(free_port) HTTP_PORT=$(free_port)
export GRPC_PORT HTTP_PORT
if deploy; then fail "the stack deploys with no number of workers"; fi
WORKERS=2 deploy
eventually prints healthy coordinator_health
expect_in "a client's error" "certificate: Expired" "$(client jobs 2>&1)"

step "with a renewed certificate it counts, and takes no token in the clear"
export TLS_SUFFIX=-2
make_certificate
make_tls_secrets
WORKERS=2 deploy
eventually prints 1 count_workers
expect "Q(12)" 14200 "$(client submit 12 --wait)"
outside health --tls-ca /ca.crt --tls-server-name coordinator.example >/dev/null
if outside health >/dev/null 2>&1; then fail "the coordinator answers in plain text"; fi
if curl -s -o /dev/null "http://127.0.0.1:$HTTP_PORT/"; then fail "the page answers in plain text"; fi
expect "the secrets that a worker sees" "nqueens-tls-ca-2 nqueens-worker-token" "$(docker service inspect \
    "${stack}_worker" | jq -r '[.[0].Spec.TaskTemplate.ContainerSpec.Secrets[].SecretName] | sort | join(" ")')"

step "a node gets one worker, and the other waits for a node of its own, after an outage too"
eventually prints "Pending Running" task_states
docker node update --availability drain "$node" >/dev/null
eventually prints "" docker ps --quiet --filter "label=com.docker.stack.namespace=$stack"
docker node update --availability active "$node" >/dev/null
eventually prints 1 count_workers
expect "the workers' tasks" "Pending Running" "$(task_states)"

step "the published page needs the client token"
expect "no token" 401 "$(page_status)"
expect "the client token" 200 "$(page_status --oauth2-bearer "$token")"

step "scale up mid-job"
update_workers --env-add NQUEENS_KERNEL=plain --limit-cpu 0.2 --replicas-max-per-node 4
eventually prints "plain plain" worker_kernels
submit_long_job
expect_progress
update_workers --replicas 4
eventually prints 4 count_workers BUSY
expect "the machines" "$(docker node inspect --format '{{.Description.Hostname}}' "$node")" "$(machines)"
expect_progress

step "scale down: the workers leave, and none is lost"
left=$(logged "worker left")
update_workers --replicas 2
eventually prints 2 count_workers
expect "workers that left" $((left + 2)) "$(logged "worker left")"
expect "workers lost" 0 "$(logged "worker lost")"
expect_progress

step "Swarm replaces a killed coordinator, which has lost nothing"
units_done=$(job_field unitsDone)
docker kill "$(coordinator)" >/dev/null
eventually client health
(($(job_field unitsDone) >= units_done)) || fail "finished units were lost"
eventually prints 2 count_workers BUSY
expect_progress

step "update the workers mid-job, one at a time"
update_workers --env-rm NQUEENS_KERNEL --limit-cpu 0 --update-parallelism 1
eventually prints completed docker service inspect --format '{{.UpdateStatus.State}}' "${stack}_worker"
expect_exact_total
[[ $(worker_kernels) != *plain* ]] || fail "a worker was not updated"
