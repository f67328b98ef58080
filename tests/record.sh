#!/usr/bin/env bash
# Runs the commands of docs/record.md at N=20, on a free loopback port.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need "$NQUEENS" jq

mkdir "$scratch/bin"
ln -s "$(realpath "$NQUEENS")" "$scratch/bin/nqueens"
shell_blocks docs/record.md | sed 's/^N=28$/N=20/' >"$scratch/page.sh"
grep --quiet '^N=20$' "$scratch/page.sh" || fail "the page no longer starts by setting N"
cd "$scratch"

step "start the second site's cluster"
# shellcheck disable=SC2119 # it needs no flags
start_coordinator
for machine in rented1 rented2; do daemon $machine "$NQUEENS" worker --machine $machine --threads 1; done

step "run the page's commands"
PATH=$scratch/bin:$PATH NQUEENS_MACHINE=centre timeout 20m bash -euxo pipefail page.sh >page.log 2>&1
expect "Q(20), and who counted it" "39029188884 centre rented1 rented2" \
    "$(client verify audit.jsonl --json | jq -r '[.solutions] + .provenance.machines | join(" ")')"
expect "the recounts that matched" 3 "$(grep -c '^recounted .* all match' page.log)"
