#!/usr/bin/env bash
# Runs every command in docs/operations.md with a smaller board and sample. The coordinator has one network namespace,
# and three workers' machines have another. Needs root.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need "$NQUEENS" curl ip jq openssl unshare

# The oldest OpenSSL in common use is the fussiest about the page's certificate. Other tests use the system's.
old_openssl=$PWD/target/tools/openssl-1.1.1/bin
[[ -x $old_openssl/openssl ]] || echo "OpenSSL 1.1.1 is not installed, so this uses $(openssl version)"

shell_blocks docs/operations.md | sed 's/^N=26 /N=20 /; s/--recount 10/--recount 1/' >"$scratch/page.sh"
grep --quiet '^N=20 HOST=coordinator.example$' "$scratch/page.sh" || fail "the page no longer sets N and HOST"

step "make two networks"
head=nqueens-head-$$ nodes=nqueens-nodes-$$
for namespace in $head $nodes; do
    ip netns add "$namespace"
    on_exit "ip netns pids $namespace | xargs --no-run-if-empty kill -KILL; ip netns delete $namespace"
    ip -n "$namespace" link set lo up
done
ip -n $head link add wire type veth peer name wire netns $nodes
ip -n $head address add 192.0.2.1/24 dev wire
ip -n $nodes address add 192.0.2.2/24 dev wire
for namespace in $head $nodes; do ip -n "$namespace" link set wire up; done
# As on Debian, the coordinator's own host finds its name on loopback.
printf '127.0.0.1 localhost\n127.0.1.1 coordinator.example\n' >"$scratch/$head.hosts"
printf '127.0.0.1 localhost\n192.0.2.1 coordinator.example\n' >"$scratch/$nodes.hosts"

mkdir "$scratch/bin"
cat >"$scratch/bin/on-host" <<'SH'
#!/usr/bin/env bash
# on-host NAMESPACE HOST_NAME COMMAND...
exec ip netns exec "$1" unshare --mount --uts \
    sh -ec 'mount --bind "$0.hosts" /etc/hosts; hostname "$1"; shift; exec "$@"' "$@"
SH
# The page's one worker command runs on each machine, where a service manager restarts it and the head's variables
# are not set. Submitting waits for those machines, so that each has a part in every job.
cat >"$scratch/bin/nqueens" <<'SH'
#!/usr/bin/env bash
case $1 in
worker)
    unset NQUEENS_COORDINATOR NQUEENS_TLS_CA NQUEENS_TOKEN_FILE
    for machine in node1 node2 node3; do
        while sleep 1; do on-host "$NODES" $machine "$REAL" "$@" --threads 1; done &
    done
    ;;
submit)
    until (($("$REAL" workers --json | jq '.workers | length') == 3)); do
        ((SECONDS < 120)) || { echo "the workers did not join" >&2 && exit 1; }
        sleep 0.2
    done
    ;&
*) exec "$REAL" "$@" ;;
esac
SH
chmod +x "$scratch"/bin/*

step "run the page's commands"
NQUEENS=$(realpath "$NQUEENS")
cd "$scratch"
PATH=$scratch/bin:$old_openssl:$PATH REAL=$NQUEENS NODES=$nodes \
    timeout 20m on-host $head head bash -euxo pipefail page.sh >page.log 2>&1 &
# timeout makes the page and its daemons a process group, which can be stopped as one.
on_exit kill -- -$!
wait $!
expect "Q(20)" 39029188884 "$(<answer.txt)"

step "the machine that was barred after the backup has no part in the count"
expect "the machines" "node1 node2" "$(jq -r 'select(.unit) | .machine, .confirmedByMachine // empty' audit.jsonl | sort -u | xargs)"
expect "the jobs in the streamed backup" 3 "$("$NQUEENS" jobs --state backup-2 --json | jq '.jobs | length')"
