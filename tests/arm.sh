#!/usr/bin/env bash
# Cross-builds the whole binary for aarch64, and runs it under qemu-user in a cluster with this machine's.
# With --build it only builds.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need aarch64-linux-gnu-gcc jq openssl qemu-aarch64

target=aarch64-unknown-linux-gnu
arm_cargo() { tests/support/cross-cargo.sh "$1" --locked --target $target "${@:2}" >>"$scratch/cargo.log" 2>&1; }
solver_tests() { arm_cargo test --package nqueens-solver --lib "$@"; }

step "build"
arm_cargo build --package nqueens-cli
solver_tests --no-run
[[ ${1:-} != --build ]] || exit 0

need "$NQUEENS"
native=$NQUEENS arm=$scratch/nqueens-arm
printf '#!/bin/sh\nexec qemu-aarch64 -L /usr/aarch64-linux-gnu "%s" "$@"\n' \
    "$PWD/target/cross/$target/debug/nqueens" >"$arm"
chmod +x "$arm"

start_workers() {
    daemon native "$native" worker --threads 1 --machine native
    daemon arm "$arm" worker --threads 1 --machine arm
    eventually prints "arm native" machines
}

# both_count EXPECTED SUBMIT_ARGUMENT...: each unit is counted on one architecture, and confirmed on the other.
both_count() {
    job=$(client submit --recheck 100 --require-rechecks "${@:2}")
    expect "the count of ${*:2}" "$1" "$(client wait "$job" --timeout 5m)"
    client export "$job" >"$scratch/audit.jsonl"
    expect "the machines behind each unit" "arm native" \
        "$(jq -r 'select(.unit) | [.machine, .confirmedByMachine] | sort | join(" ")' "$scratch/audit.jsonl" | sort -u)"
    expect "disagreements" 0 "$(logged disagreement)"
}

step "the solver's vector code agrees with its plain code"
# Emulation is slow, so these are only the tests that set each engine against plain.
: >"$scratch/cargo.log"
solver_tests -- agrees_with_plain carry_beyond kernels_agree
grep --quiet '^test .* ok$' "$scratch/cargo.log" || fail "no test of the solver ran"

step "it counts by itself"
expect "Q(13)" 73712 "$("$arm" count 13)"

step "a mixed cluster agrees on every unit"
start_coordinator
start_workers
both_count 73712 13 --method prefix --units 20
both_count 2279184 15 --scheme checkerboard/1
both_count 2279184 15 --scheme checkerboard/2
both_count 365596 14 --scheme checkerboard/3
both_count 45752 14 --distinct
both_count 26827 14 --queen c5 --units 20
"$arm" verify "$scratch/audit.jsonl" --recount 5 >"$scratch/verify.log"

step "an Arm coordinator takes over the store, and serves both kinds over TLS"
kill "$coordinator_pid"
wait "$coordinator_pid"
make_certificate
NQUEENS=$arm start_coordinator --tls-cert "$scratch/coordinator.crt" --tls-key "$scratch/coordinator.key"
export NQUEENS_TLS_CA=$scratch/coordinator.crt NQUEENS_TLS_SERVER_NAME=coordinator
expect "the earlier job" 26827 "$(job_field solutions)"
start_workers
both_count 365596 14
