#!/usr/bin/env bash
# Applies deploy/kubernetes to a real API server and controller manager of its own, and checks the pods that they admit.
# There is no kubelet, so Docker then runs those pods' containers, with their arguments, variables and secrets.
# Set NQUEENS_IMAGE to test that image instead of building one.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need "$NQUEENS" docker etcd jq kube-apiserver kube-controller-manager kubectl openssl python3

export KUBECONFIG=$scratch/kubeconfig KUBECACHEDIR=$scratch/cache
pods() { kubectl get pods --selector "app.kubernetes.io/component=$1" --output json | jq "${@:2}"; }
count_pods() { pods "$1" '.items | length'; }
network=nqueens-test-$$
client() { docker exec --interactive "$network-coordinator" nqueens "$@"; }

# schedule_pod COMPONENT: gives its first pod a node, as the scheduler would, and sets $pod to it.
schedule_pod() {
    local name
    name=$(pods "$1" -r '.items[0].metadata.name')
    jq -n --arg name "$name" '{apiVersion: "v1", kind: "Binding", metadata: {$name}, target: {name: "node-7"}}' |
        kubectl create --filename - >/dev/null
    pod=$(kubectl get pod "$name" --output json)
}

# project_secrets COMPONENT: writes each secret volume of its pods in a folder of its name, as a kubelet keeps doing.
project_secrets() {
    local folder=$scratch/$1-secrets volume secret items path content
    while read -r volume secret items; do
        install -d -m 755 "$folder/$volume"
        while read -r path content; do
            base64 --decode <<<"$content" | install -m 644 /dev/stdin "$folder/$volume/$path"
        done < <(kubectl get secret "$secret" --output json | jq -r --argjson items "$items" '
            .data as $data | ($items // ($data | keys | map({key: ., path: .})))[] | "\(.path) \($data[.key])"')
    done < <(pods "$1" -r '.items[0].spec.volumes[] | select(.secret) | "\(.name) \(.secret.secretName) \(.secret.items)"')
}

# run_pod COMPONENT: starts the first pod of that component in Docker, under the host name COMPONENT.
run_pod() {
    local name=$network-$1 secrets=$scratch/$1-secrets pod options arguments
    schedule_pod "$1"
    project_secrets "$1"
    mapfile -t options < <(jq -r --arg secrets "$secrets" '. as $pod | .spec.containers[0]
        | (.env[] | . as $env | "--env=\(.name)=\(.value // ($pod | getpath($env.valueFrom.fieldRef.fieldPath / ".")))"),
          (.volumeMounts[] | "--volume=" + if .readOnly then "\($secrets)/\(.name):\(.mountPath):ro" else .mountPath end)
        ' <<<"$pod")
    mapfile -t arguments < <(jq -r '.spec.containers[0].args[]' <<<"$pod")
    on_exit "docker logs $name >>$scratch/$1.log 2>&1; docker rm --force --volumes $name"
    docker run --detach --name "$name" --network "$network" --network-alias "$1" --read-only --cap-drop ALL \
        "${options[@]}" "$image" "${arguments[@]}" >/dev/null
}

# probes FIELD: that field of each of the coordinator's three probes, a line for each.
probes() { pods coordinator -r ".items[0].spec.containers[0] | (.startupProbe, .readinessProbe, .livenessProbe) | $1"; }

# beside_coordinator ARGUMENT...: runs nqueens in the coordinator's network, with none of its settings.
beside_coordinator() { docker run --rm --network "container:$network-coordinator" "$image" "$@"; }

worker_secrets() { find "$scratch/worker-secrets" -type f -printf '%f\n' | sort | xargs; }
apply() { kubectl apply "$@" --validate=strict --warnings-as-errors >/dev/null; }

# The manual's commands that match, in the folder of the tokens and the certificate.
manual() { shell_blocks docs/deploy.md "$1" | (cd "$scratch" && bash -euo pipefail) >/dev/null; }

step "start a control plane"
etcd_url=http://127.0.0.1:$(free_port) peer_url=http://127.0.0.1:$(free_port) api_port=$(free_port)
admin_token=$(openssl rand -hex 16)
echo "$admin_token,admin,admin,system:masters" >"$scratch/users.csv"
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
    -keyout "$scratch/api.key" -out "$scratch/api.crt" 2>/dev/null
daemon etcd etcd --data-dir "$scratch/etcd" --listen-client-urls "$etcd_url" --advertise-client-urls "$etcd_url" \
    --listen-peer-urls "$peer_url" --initial-advertise-peer-urls "$peer_url" --initial-cluster "default=$peer_url"
daemon kube-apiserver kube-apiserver --etcd-servers "$etcd_url" --bind-address 127.0.0.1 --secure-port "$api_port" \
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/24 \
    --tls-cert-file "$scratch/api.crt" --tls-private-key-file "$scratch/api.key" \
    --token-auth-file "$scratch/users.csv" --authorization-mode RBAC --service-account-issuer test \
    --service-account-key-file "$scratch/api.key" --service-account-signing-key-file "$scratch/api.key"
{
    kubectl config set-cluster test --server "https://127.0.0.1:$api_port" --certificate-authority "$scratch/api.crt"
    kubectl config set-credentials admin --token "$admin_token"
    kubectl config set-context test --cluster test --user admin --namespace nqueens
    kubectl config use-context test
} >/dev/null
eventually kubectl get --raw /readyz
daemon kube-controller-manager kube-controller-manager --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false \
    --controllers deployment,replicaset,statefulset,serviceaccount

step "the manifests apply with strict validation and no warning"
apply --filename deploy/kubernetes/namespace.yaml
apply --kustomize deploy/kubernetes
make_tokens
make_expired_certificate
kubectl create secret generic nqueens-tokens \
    --from-file=client="$scratch/client.token" --from-file=worker="$scratch/worker.token" >/dev/null
manual "secret generic nqueens-tls"

step "the pods are admitted under the restricted security profile"
eventually prints 1 count_pods coordinator
eventually prints 1 count_pods worker
expect "the volume claim" persistentvolumeclaim/state-coordinator-0 "$(kubectl get pvc --output name)"
expect "the workers' service class" Guaranteed "$(pods worker -r '.items[0].status.qosClass')"
selector=$(kubectl get service coordinator -o json | jq -r '.spec.selector | to_entries | map("\(.key)=\(.value)") | join(",")')
expect "the service's pods" pod/coordinator-0 "$(kubectl get pods --selector "$selector" --output name)"

step "applying them again keeps the number of workers"
kubectl scale deployment worker --replicas 5 >/dev/null
apply --kustomize deploy/kubernetes
expect "the workers" 5 "$(kubectl get deployment worker --output 'jsonpath={.spec.replicas}')"
eventually prints 5 count_pods worker

step "the probes pass at the pod's IPv4 and IPv6 addresses, though its certificate has expired"
build_image
docker network create --internal --ipv6 --subnet "$(printf 'fd6e:7175:%x::/64' $(($$ % 65536)))" "$network" >/dev/null
on_exit docker network rm "$network"
run_pod coordinator
run_pod worker
expect "the secrets that a worker sees" "ca.crt worker" "$(worker_secrets)"
read -r -a addresses < <(docker inspect "$network-coordinator" |
    jq -r '.[0].NetworkSettings.Networks[] | "\(.IPAddress) [\(.GlobalIPv6Address)]"')
for port in $(probes .grpc.port | sort -u); do
    for address in "${addresses[@]}"; do
        eventually prints SERVING beside_coordinator health --coordinator "$address:$port"
    done
done
expect_in "a client's error" "certificate: Expired" "$(client jobs 2>&1)"

step "with the secret renewed, and no restart, the containers make a working cluster"
make_certificate
manual "secret generic nqueens-tls"
project_secrets coordinator
project_secrets worker
eventually prints 1 count_workers
submit_long_job
expect_exact_total
expect "the worker's name" "$(pods worker '.items[0].metadata.name')" "$(client workers --json | jq '.workers[].name')"
expect "the machines" node-7 "$(machines)"

step "the service's ports take no token in the clear"
if beside_coordinator health >/dev/null 2>&1; then fail "the coordinator answers in plain text"; fi
# Only a TLS handshake can answer that the port has no gRPC.
expect_in "the status port" NoApplicationProtocol "$(client health --coordinator 127.0.0.1:8080 2>&1)"

step "a backup streams out of the pod"
mkdir "$scratch/backup"
client backup --state /var/lib/nqueens - | tar --extract --directory "$scratch/backup"
expect "the job in the backup" 666090624 "$("$NQUEENS" jobs --state "$scratch/backup" --json | jq -r '.jobs[].solutions')"

step "deleting the manifests keeps the jobs' volume"
kubectl delete --kustomize deploy/kubernetes --wait=false >/dev/null
expect "what is being deleted" "" "$(kubectl get namespace/nqueens pvc/state-coordinator-0 --output json |
    jq -r '.items[].metadata | select(.deletionTimestamp or .ownerReferences).name')"
