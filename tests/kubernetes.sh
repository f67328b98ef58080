#!/usr/bin/env bash
# Applies deploy/kubernetes to a real API server and controller manager of its own, and checks the pods that they admit.
# There is no kubelet, so Docker then runs those pods' containers, with their arguments, variables and secrets.
# Set NQUEENS_IMAGE to test that image instead of building one.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need docker etcd jq kube-apiserver kube-controller-manager kubectl openssl python3

export KUBECONFIG=$scratch/kubeconfig KUBECACHEDIR=$scratch/cache
pods() { kubectl get pods --selector "app.kubernetes.io/component=$1" --output json | jq "${@:2}"; }
count_pods() { pods "$1" '.items | length'; }
client() { docker exec --interactive "nqueens-test-$$-coordinator" nqueens "$@"; }

# run_pod COMPONENT: starts the first pod of that component in Docker, under the host name COMPONENT.
run_pod() {
    local name=nqueens-test-$$-$1 secrets=$scratch/$1-secrets pod key options arguments
    pod=$(pods "$1" '.items[0]')
    mkdir -m 755 "$secrets"
    kubectl get secret "$(jq -r '.spec.volumes[].secret.secretName // empty' <<<"$pod")" -o json >"$scratch/secret.json"
    for key in $(jq -r '.spec.volumes[].secret // empty | .items[]?.key // ("client", "worker")' <<<"$pod"); do
        jq -j ".data.$key | @base64d" "$scratch/secret.json" | install -m 644 /dev/stdin "$secrets/$key"
    done
    mapfile -t options < <(jq -r --arg secrets "$secrets" '.metadata.name as $pod | .spec.containers[0]
        | (.env[] | "--env=\(.name)=\(.value // $pod)"),
          (.volumeMounts[] | if .readOnly then "--volume=\($secrets):\(.mountPath):ro" else "--volume=\(.mountPath)" end)
        ' <<<"$pod")
    mapfile -t arguments < <(jq -r '.spec.containers[0].args[]' <<<"$pod")
    on_exit "docker logs $name >$scratch/$1.log 2>&1; docker rm --force --volumes $name"
    docker run --detach --name "$name" --network "nqueens-test-$$" --network-alias "$1" --read-only --cap-drop ALL \
        "${options[@]}" "$image" "${arguments[@]}" >/dev/null
}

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
kubectl apply --kustomize deploy/kubernetes --validate=strict --warnings-as-errors >/dev/null
make_tokens
kubectl create secret generic nqueens-tokens \
    --from-file=client="$scratch/client.token" --from-file=worker="$scratch/worker.token" >/dev/null

step "the pods are admitted under the restricted security profile"
eventually prints 1 count_pods coordinator
eventually prints 3 count_pods worker
expect "the volume claim" persistentvolumeclaim/state-coordinator-0 "$(kubectl get pvc --output name)"
expect "the workers' service class" Guaranteed "$(pods worker -r '.items[0].status.qosClass')"
selector=$(kubectl get service coordinator -o json | jq -r '.spec.selector | to_entries | map("\(.key)=\(.value)") | join(",")')
expect "the service's pods" pod/coordinator-0 "$(kubectl get pods --selector "$selector" --output name)"
kubectl scale deployment worker --replicas 5 >/dev/null
eventually prints 5 count_pods worker

step "their containers make a working cluster"
build_image
docker network create --internal "nqueens-test-$$" >/dev/null
on_exit docker network rm "nqueens-test-$$"
run_pod coordinator
run_pod worker
expect "the secrets that a worker sees" worker "$(ls "$scratch/worker-secrets")"
for port in $(pods coordinator '.items[0].spec.containers[0] | (.startupProbe, .readinessProbe, .livenessProbe).grpc.port'); do
    eventually client health --coordinator "127.0.0.1:$port"
done
submit_long_job
expect_exact_total
expect "the worker's name" "$(pods worker '.items[0].metadata.name')" "$(client workers --json | jq '.workers[].name')"
