#!/usr/bin/env bash
# Starts the real Compose file, and breaks the cluster in every way mid-job.
# Needs root. Set NQUEENS_IMAGE to test that image instead of building one.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need docker curl grpcurl ip jq python3

client() { compose exec -T coordinator nqueens "$@"; }
inspect() { docker inspect --format "{{$2}}" "$1"; }
coordinator() { compose ps -q coordinator; }
coordinator_log() { docker logs "$(coordinator)" 2>&1; }
address_of() { inspect "$1" 'range .NetworkSettings.Networks}}{{.IPAddress}}{{end'; }

export COMPOSE_PROJECT_NAME=nqueens-test-$$ NQUEENS_KERNEL=plain NQUEENS_THREADS=1 NQUEENS_LEASE_TIMEOUT=5s
GRPC_PORT=$(free_port) HTTP_PORT=$(free_port)
export GRPC_PORT HTTP_PORT
build_image
name_compose_image "$NQUEENS_IMAGE"
network=${COMPOSE_PROJECT_NAME}_default
on_exit compose down --volumes
on_exit "compose logs --no-color >$scratch/containers.log"

step "up --scale worker=3 gives a healthy cluster, on one machine"
compose up --detach --scale worker=3 >"$scratch/up.log" 2>&1
mapfile -t workers < <(compose ps -q worker)
eventually prints healthy inspect "$(coordinator)" .State.Health.Status
eventually prints 3 count_workers
expect "the machines" docker-host "$(machines)"
expect "the workers' names" 3 "$(client workers --json | jq '[.workers[].name] | unique | length')"
expect "Q(12)" 14200 "$(client submit 12 --wait)"

step "the image is small and not root, and the ports are on loopback only"
expect "the user" 65532:65532 "$(inspect "$(coordinator)" .Config.User)"
docker cp "$(coordinator):/usr/local/bin/nqueens" "$scratch/binary" >/dev/null 2>&1
bytes=$(($(inspect "$(inspect "$(coordinator)" .Image)" .Size) - $(stat --format %s "$scratch/binary")))
((bytes < 100000)) || fail "the image has $bytes bytes beside the binary"
expect "the published addresses" 127.0.0.1 "$(docker port "$(coordinator)" | sed 's/.* //; s/:[0-9]*$//' | sort -u)"
expect_in "the page" "<title>nqueens" "$(curl -fsS "http://127.0.0.1:$HTTP_PORT/")"
grpcurl -plaintext -d '{"n": 8}' "127.0.0.1:$GRPC_PORT" nqueens.v1.JobService/SubmitJob >/dev/null

step "another host on the LAN gets no answer, though it has a route to the container"
lan=nqueens-lan-$$ wire=nqueens$$
ip netns add $lan
on_exit ip netns delete $lan
ip link add $wire type veth peer name wire netns $lan
ip address add 198.51.100.1/30 dev $wire
ip link set $wire up
ip -n $lan address add 198.51.100.2/30 dev wire
ip -n $lan link set wire up
address=$(address_of "$(coordinator)")
ip -n $lan route add "$address" via 198.51.100.1
answers() { ip netns exec $lan "$@" >"$scratch/lan.log" 2>&1; }
if answers curl --noproxy '*' --max-time 3 "http://$address:8080/"; then fail "the status page answers"; fi
if answers grpcurl -plaintext -connect-timeout 2 "$address:50051" nqueens.v1.JobService/ListJobs; then fail "gRPC answers"; fi
# Later engines drop such packets themselves.
engine=$(docker version --format '{{.Server.Version}}')
((${engine%%.*} >= 28)) || expect_in "the log" "198.51.100.2 is outside" "$(coordinator_log)"

# Slow workers leave the rest of the machine free, and the job far from its end.
docker update --cpus 0.1 "${workers[@]}" >/dev/null
submit_long_job
eventually prints 3 count_workers BUSY

step "a killed worker's units are requeued"
docker kill "${workers[0]}" >/dev/null
eventually prints 2 count_workers
(($(logged "worker lost") > 0 && $(logged "units requeued") > 0)) || fail "the log does not tell of the lost worker"
expect_progress

step "a worker that is cut off from the network is lost, and comes back by itself"
docker network disconnect "$network" "${workers[1]}"
eventually prints 1 count_workers
expect_progress
docker network connect "$network" "${workers[1]}"
eventually prints 2 count_workers BUSY

step "a killed coordinator is recreated at a new address, and has lost nothing"
units_done=$(job_field unitsDone)
old_address=$(address_of "$(coordinator)")
docker kill "$(coordinator)" >/dev/null
compose rm --force coordinator >>"$scratch/up.log" 2>&1
# Docker gives out the lowest free address, so the restarted worker takes the coordinator's.
docker start "${workers[0]}" >/dev/null
compose up --detach --no-deps coordinator >>"$scratch/up.log" 2>&1
[[ $(address_of "$(coordinator)") != "$old_address" ]] || fail "the coordinator kept its address"
eventually client health
(($(job_field unitsDone) >= units_done)) || fail "finished units were lost"
eventually prints 3 count_workers BUSY
expect_progress
for worker in "${workers[@]}"; do expect "a worker's restarts" 0 "$(inspect "$worker" .RestartCount)"; done

step "SIGTERM stops workers with status 0, and they hand their units back"
docker update --cpus 1 "${workers[@]}" >/dev/null
lost=$(logged "worker lost")
compose stop worker >>"$scratch/up.log" 2>&1
for worker in "${workers[@]}"; do expect "a worker's exit status" 0 "$(inspect "$worker" .State.ExitCode)"; done
eventually prints 0 job_field unitsLeased
expect "workers that left" 3 "$(logged "worker left")"
expect "workers lost" "$lost" "$(logged "worker lost")"

step "SIGTERM stops the coordinator with status 0"
stopped=$(coordinator)
compose stop coordinator >>"$scratch/up.log" 2>&1
expect "the coordinator's exit status" 0 "$(inspect "$stopped" .State.ExitCode)"

step "after down, the manual's command starts a thread for each CPU, and the job ends with the exact total"
compose down >>"$scratch/up.log" 2>&1
unset NQUEENS_KERNEL NQUEENS_THREADS
up=$(grep --max-count 1 'docker compose up' docs/deploy.md)
NQUEENS_MACHINE=laptop eval "${up/docker compose up --build/compose up}" >>"$scratch/up.log" 2>&1
eventually prints "$(compose ps -q worker | wc -l)" count_workers
expect "the threads" "$(docker info --format '{{.NCPU}}')" "$(client workers --json | jq '[.workers[].threads] | add')"
expect "the machines" laptop "$(machines)"
expect_exact_total
