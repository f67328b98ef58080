#!/usr/bin/env bash
# Deploys deploy/swarm on a one-node swarm of its own, then scales and updates it mid-job.
# Set NQUEENS_IMAGE to test that image instead of building one.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need docker curl jq python3
[[ $(docker info --format '{{.Swarm.LocalNodeState}}') == inactive ]] ||
    fail "this Docker engine is in a swarm already, and the test would dissolve it"

stack=nqueens-test-$$
coordinator() { docker ps --quiet --filter "label=com.docker.swarm.service.name=${stack}_coordinator"; }
client() { docker exec --interactive "$(coordinator)" nqueens "$@"; }
coordinator_log() { docker logs "$(coordinator)" 2>&1; }
update_workers() { docker service update --detach --no-resolve-image "$@" "${stack}_worker" >/dev/null; }
worker_kernels() { client workers --json | jq -r '[.workers[].kernel] | join(" ")'; }
page_status() { curl -sS -o /dev/null -w '%{http_code}' "$@" "http://127.0.0.1:$HTTP_PORT/"; }

# Leaving the swarm while tasks are still there would strand their containers and network.
remove_stack() {
    local ours=(--quiet --filter "label=com.docker.stack.namespace=$stack")
    docker stack rm "$stack"
    eventually prints "" docker ps --all "${ours[@]}"
    eventually prints "" docker network ls "${ours[@]}"
    docker volume rm "${stack}_state"
}

step "deploy the stack"
build_image
docker network inspect docker_gwbridge >/dev/null 2>&1 || on_exit docker network rm docker_gwbridge
docker swarm init --advertise-addr 127.0.0.1 --listen-addr "127.0.0.1:$(free_port)" >/dev/null
on_exit docker swarm leave --force
on_exit "(remove_stack)"
on_exit "docker stack ps --no-trunc $stack >$scratch/tasks.log; docker logs \$(coordinator) >$scratch/coordinator.log 2>&1"
docker node update --label-add nqueens.state=true "$(docker info --format '{{.Swarm.NodeID}}')" >/dev/null
make_tokens
for role in client worker; do docker secret create "nqueens-$role-token" "$scratch/$role.token" >/dev/null; done
GRPC_PORT=$(free_port) HTTP_PORT=$(free_port)
export GRPC_PORT HTTP_PORT
NQUEENS_IMAGE=$image docker stack deploy --resolve-image never --compose-file deploy/swarm/stack.yml "$stack" \
    >"$scratch/deploy.log" 2>&1
eventually prints 1 count_workers
expect "Q(12)" 14200 "$(client submit 12 --wait)"

step "the published page needs the client token"
expect "no token" 401 "$(page_status)"
expect "the client token" 200 "$(page_status --oauth2-bearer "$(<"$scratch/client.token")")"

step "scale up mid-job"
update_workers --env-add NQUEENS_KERNEL=plain --limit-cpu 0.2
eventually prints plain worker_kernels
submit_long_job
expect_progress
update_workers --replicas 4
eventually prints 4 count_workers BUSY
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
