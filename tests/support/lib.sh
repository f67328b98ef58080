# shellcheck shell=bash
# Shared by the shell tests. Sourcing it moves to the top of the checkout and arranges for clean-up on exit.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

NQUEENS=${NQUEENS:-$PWD/target/debug/nqueens}
scratch=$(mktemp -d)
cleanups=()

# on_exit COMMAND: runs it when the test ends, however it ends. The last one added runs first.
on_exit() { cleanups=("$*" "${cleanups[@]}"); }

clean_up() {
    local status=$? command log
    set +e
    for command in "${cleanups[@]}"; do eval "$command" >/dev/null 2>&1; done
    if ((status == 0)); then
        echo "PASS $0"
    else
        for log in "$scratch"/*.log; do [[ -s $log ]] && tail --verbose --lines=30 "$log" >&2; done
        echo "FAIL $0" >&2
    fi
    rm -rf "$scratch"
    exit "$status"
}
trap clean_up EXIT
trap 'exit 1' INT TERM

step() { printf '[%3ds] %s\n' "$SECONDS" "$*"; }

fail() {
    echo "error: $*" >&2
    exit 1
}

need() {
    local tool
    for tool; do command -v "$tool" >/dev/null || fail "this test needs $tool"; done
}

# expect WHAT EXPECTED ACTUAL
expect() { [[ $3 == "$2" ]] || fail "$1: expected '$2', got '$3'"; }

# expect_in WHAT PART TEXT
expect_in() { [[ $3 == *"$2"* ]] || fail "$1: expected '$2' in '$3'"; }

# eventually COMMAND...: waits until it succeeds. The limit is generous, for loaded machines.
eventually() {
    local deadline=$((SECONDS + 180))
    until "$@" >"$scratch/last-attempt.log" 2>&1; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*"
        sleep 0.5
    done
}

# prints EXPECTED COMMAND...: succeeds if that is the command's output.
prints() {
    local output
    output=$("${@:2}") && echo "$output" && [[ $output == "$1" ]]
}

# From below the kernel's ephemeral range, so that no outgoing connection takes the port before its server binds it.
free_port() {
    local port
    for port in $(shuf --input-range 15000-32000 --head-count 50); do
        python3 -c "import socket; socket.create_server(('127.0.0.1', $port))" 2>/dev/null && echo "$port" && return
    done
    fail "no free port"
}

# Writes client.token and worker.token in $scratch.
make_tokens() {
    local role
    for role in client worker; do head -c 24 /dev/urandom | base64 >"$scratch/$role.token"; done
}

# daemon NAME COMMAND...: runs it until the test ends, logging to $scratch/NAME.log.
daemon() {
    "${@:2}" >"$scratch/$1.log" 2>&1 &
    on_exit "kill $! && wait $!"
}

# start_coordinator FLAG...: starts one on loopback, and sets NQUEENS_COORDINATOR, http_address and coordinator_pid.
start_coordinator() {
    local log=$scratch/coordinator.log
    daemon coordinator "$NQUEENS" coordinator --listen 127.0.0.1:0 --http-listen 127.0.0.1:0 \
        --state "$scratch/state" --log-format json "$@"
    # shellcheck disable=SC2034 # for the caller
    coordinator_pid=$!
    eventually grep -q '"listening"' "$log"
    # shellcheck disable=SC2034 # for the caller
    read -r NQUEENS_COORDINATOR http_address < <(grep '"listening"' "$log" | jq -r '"\(.address) \(.http)"')
    export NQUEENS_COORDINATOR
}

# shell_blocks PAGE [PATTERN]: prints the page's blocks of commands, or only those that match.
shell_blocks() {
    awk -v pattern="${2:-.}" '
        /^```/ { if (inside && block ~ pattern) printf "%s", block; inside = /sh$/; block = ""; next }
        inside { block = block $0 "\n" }' "$1"
}

# Writes coordinator.crt and coordinator.key in $scratch, as the manual does.
make_certificate() {
    shell_blocks docs/operations.md "openssl req" |
        (cd "$scratch" && HOST=coordinator.example bash -eu 2>certificate.log)
}

# As make_certificate, but one that ran out yesterday.
make_expired_certificate() {
    make_certificate
    openssl x509 -in "$scratch/coordinator.crt" -signkey "$scratch/coordinator.key" -days -1 -out "$scratch/expired.crt" \
        2>"$scratch/certificate.log"
    mv "$scratch/expired.crt" "$scratch/coordinator.crt"
}

# build_image: sets $image to the id of NQUEENS_IMAGE, or of a fresh build of the Dockerfile. Nothing is pulled by id.
build_image() {
    if [[ -z ${NQUEENS_IMAGE:-} ]]; then
        NQUEENS_IMAGE=nqueens-test:$$
        tests/support/build-image.sh "$NQUEENS_IMAGE"
        on_exit docker image rm "$NQUEENS_IMAGE"
    fi
    # shellcheck disable=SC2034 # for the caller
    image=$(docker image inspect --format '{{.Id}}' "$NQUEENS_IMAGE")
}

# Compose is a plug-in of docker, or a program of its own.
compose() { if docker compose version >/dev/null 2>&1; then docker compose "$@"; else docker-compose "$@"; fi; }

# name_compose_image IMAGE: has Compose give that name to the image that it builds and runs.
name_compose_image() {
    printf 'services: { coordinator: { image: "%s" }, worker: { image: "%s" } }\n' "$1" "$1" >"$scratch/image.yml"
    export COMPOSE_FILE=$PWD/docker-compose.yml:$scratch/image.yml
}

# seed_target FOLDER: makes a target folder that has the checkout's compiled dependencies, and none of its own crates.
seed_target() {
    mkdir -p "$1"
    [[ -d target/debug ]] || return 0
    tar --create --format posix --directory target --exclude '*nqueens*' debug/{.fingerprint,build,deps} |
        tar --extract --directory "$1"
}

# copy_last_commit FOLDER: makes it a repository of its own, because cargo cannot fetch from a shallow clone.
copy_last_commit() {
    mkdir "$1"
    git archive HEAD | tar --extract --directory "$1"
    git -C "$1" init --quiet
    git -C "$1" add --all --force
    git -C "$1" -c user.name=test -c user.email=test@localhost commit --quiet --no-verify --message test
}

# How the helpers below reach the coordinator. Tests whose coordinator is in a container replace these.
client() { "$NQUEENS" "$@"; }
coordinator_log() { cat "$scratch/coordinator.log"; }

# logged PATTERN: how many lines of the coordinator's log match.
logged() { coordinator_log | grep -c "$1" || true; }

# Sets $job to one that takes the plain kernel minutes and a vector kernel seconds. A test injects its faults while
# plain workers crawl through it, then brings in fast workers, so that no fault races with the end of the job.
submit_long_job() { job=$(client submit 18 --method prefix); }

job_field() { client status "$job" --json | jq -r ".$1"; }

# count_workers [STATE]
count_workers() { client workers --json | jq "[.workers[] | select(.state | test(\"${1:-}\"))] | length"; }

# The machines that the connected workers name, each once.
machines() { client workers --json | jq -r '[.workers[].machine] | unique | join(" ")'; }

units_done_exceed() { (($(job_field unitsDone) > $1)); }

expect_progress() {
    eventually units_done_exceed "$(job_field unitsDone)"
    expect "the job's state" JOB_STATE_RUNNING "$(job_field state)"
}

expect_exact_total() {
    expect "Q(18)" 666090624 "$(client wait "$job" --timeout 10m)"
    client export "$job" >"$scratch/audit.jsonl"
    client verify - <"$scratch/audit.jsonl" >"$scratch/verify.log"
}
