#!/usr/bin/env bash
# Clients and workers behind a real nginx: errors give the proxy's status, and a job rides out every restart.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need "$NQUEENS" jq nginx openssl

backend=127.0.0.1:$(free_port)
plain=127.0.0.1:$(free_port)
encrypted=127.0.0.1:$(free_port)
export NQUEENS_COORDINATOR=$plain

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -config /dev/null -subj /CN=proxy -days 1 \
    -addext subjectAltName=IP:127.0.0.1 -keyout "$scratch/proxy.key" -out "$scratch/proxy.pem" 2>/dev/null
over_tls=(--coordinator "https://$encrypted" --tls-ca "$scratch/proxy.pem")

is_listening() { : <>"/dev/tcp/${1/://}"; }

# stop VARIABLE: kills the process whose id it holds, if any.
stop() {
    [[ -n ${!1:-} ]] || return 0
    kill -KILL "${!1}"
    wait "${!1}" 2>/dev/null || true
    unset "$1"
}
on_exit "stop watcher; stop nginx; stop coordinator"

# proxy DIRECTIVES: starts nginx afresh, and has it treat every request so.
proxy() {
    stop nginx
    cat >"$scratch/nginx.conf" <<CONF
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    log_format calls '\$request_uri \$status \$scheme';
    access_log access.log calls;
    $(printf '%s_temp_path tmp; ' client_body fastcgi proxy scgi uwsgi)
    server {
        listen $plain http2;
        listen $encrypted ssl http2;
        ssl_certificate proxy.pem;
        ssl_certificate_key proxy.key;
        client_max_body_size 0;
        location / { $1 }
    }
}
CONF
    nginx -p "$scratch" -c "$scratch/nginx.conf" -e stderr 2>>"$scratch/nginx.log" &
    # shellcheck disable=SC2034 # for stop
    nginx=$!
    eventually is_listening "$encrypted"
}

start_backend() {
    "$NQUEENS" coordinator --listen "$backend" --state "$scratch/state" 2>>"$scratch/coordinator.log" &
    # shellcheck disable=SC2034 # for stop
    coordinator=$!
    eventually client health --coordinator "$backend"
}

# expect_error PART ARGUMENT...: the command fails, and says that.
expect_error() {
    local output status=0
    output=$(client "${@:2}" 2>&1) || status=$?
    expect "the exit status of ${*:2}" 1 $status
    expect_in "the error of ${*:2}" "$1" "$output"
}

# turned_away STATUS: the watcher and the worker both come back after getting that answer.
turned_away() {
    local call
    for call in WatchJob Work; do
        (($(grep -c "/$call $1 " "$scratch/access.log") >= 2)) || return 1
    done
}

step "a proxy without its coordinator"
proxy "grpc_pass $backend;"
expect_error "502 Bad Gateway" jobs
expect_error "502 Bad Gateway" health "${over_tls[@]}"
expect_error "--tls- flags" jobs --coordinator "$encrypted"
expect_error "--tls- flags" jobs --coordinator "https://$plain" --tls-ca "$scratch/proxy.pem"

step "a job through the proxy"
start_backend
submit_long_job
daemon slow "$NQUEENS" worker --threads 1 --kernel plain "${over_tls[@]}"
"$NQUEENS" wait "${job:0:6}" "${over_tls[@]}" >"$scratch/count" 2>"$scratch/wait.log" &
watcher=$!
expect_progress
eventually grep -q '/GetJob 200 https' "$scratch/access.log"

step "the coordinator restarts"
stop coordinator
eventually turned_away 502
start_backend
expect_progress

# Tonic reads an answer with a page in one way, and an empty one in another.
for answer in "return 404;" 'error_page 404 /empty; return 404; } location = /empty { return 200 "";'; do
    step "the proxy restarts, and has no route for a while"
    proxy "$answer"
    : >"$scratch/access.log"
    expect_error " 404" jobs
    expect_error " 404" bar some-machine
    eventually turned_away 404
    proxy "grpc_pass $backend;"
    expect_progress
done

step "the job ends"
daemon fast "$NQUEENS" worker
expect_exact_total
wait $watcher
unset watcher
expect "the watcher's count" 666090624 "$(<"$scratch/count")"
