#!/usr/bin/env bash
# Runs every command in docs/operations.md, with a smaller board and on free loopback ports.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need "$NQUEENS" curl openssl python3

mkdir "$scratch/bin"
ln -s "$(realpath "$NQUEENS")" "$scratch/bin/nqueens"
awk '/^```/ { inside = /sh$/; next } inside' docs/operations.md |
    sed "s/^N=26 HOST=.*/N=20 HOST=localhost/; s/:50051/:$(free_port)/; s/:8080/:$(free_port)/" >"$scratch/page.sh"
grep --quiet '^N=20 HOST=localhost$' "$scratch/page.sh" || fail "the page no longer starts by setting N and HOST"
cd "$scratch"
# On any machine, the job then outlasts the commands that act on it while it runs.
export NQUEENS_THREADS=1

step "run the page's commands"
# The page leaves its daemons running. timeout makes them a process group, which can be stopped as one.
PATH=$scratch/bin:$PATH timeout 20m bash -euxo pipefail page.sh >page.log 2>&1 &
on_exit kill -- -$!
wait $!
expect "Q(20)" 39029188884 "$(<answer.txt)"
