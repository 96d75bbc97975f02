#!/bin/bash
# A real API server, with etcd on loopback, must accept the manifests and the pods that they make.
set -euo pipefail
cd "$(dirname "$0")/../.."
PATH=$(scripts/install-kubernetes.sh):$PATH
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill -KILL; wait 2>/dev/null; rm -rf "$work"' EXIT

fail() {
	echo "error: $1" >&2
	exit 1
}

read -r etcd_port peer_port api_port < <(python3 -c '
import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(s.getsockname()[1] for s in sockets))')
etcd=http://127.0.0.1:$etcd_port peer=http://127.0.0.1:$peer_port
etcd --data-dir "$work/etcd" --listen-client-urls "$etcd" --advertise-client-urls "$etcd" \
	--listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" \
	--initial-cluster "default=$peer" &>"$work/etcd.log" &

token=$(head -c 24 /dev/urandom | base64)
echo "$token,admin,1,system:masters" >"$work/tokens.csv"
openssl genrsa -out "$work/accounts.key" 2048 2>/dev/null
kube-apiserver --etcd-servers "$etcd" --bind-address 127.0.0.1 --secure-port "$api_port" \
	--advertise-address 127.0.0.1 --endpoint-reconciler-type none --cert-dir "$work" \
	--service-cluster-ip-range 10.96.0.0/24 --token-auth-file "$work/tokens.csv" \
	--authorization-mode RBAC --service-account-issuer https://localhost \
	--service-account-key-file "$work/accounts.key" \
	--service-account-signing-key-file "$work/accounts.key" &>"$work/api.log" &
api_pid=$!

kube() {
	HOME=$work NO_PROXY=127.0.0.1 kubectl --kubeconfig /dev/null --token "$token" \
		--server "https://127.0.0.1:$api_port" --certificate-authority "$work/apiserver.crt" \
		--namespace smolder "$@"
}

until kube get --raw /readyz &>/dev/null; do
	if ((SECONDS > 600)) || ! kill -0 $api_pid; then
		fail "the API server did not start: $(tail -n 5 "$work/etcd.log" "$work/api.log")"
	fi
	sleep 2
done
kube version | grep Server

# This follows docs/kubernetes.md. The only warning is about the annotation that older servers need.
kube apply --validate=strict -f packaging/daemonset.yaml -f packaging/server.yaml 2>"$work/warnings" ||
	fail "$(<"$work/warnings")"
! grep -v container.apparmor.security "$work/warnings" || fail "the API server has warnings"
kube create secret generic smolder-tokens --from-literal=read=r --from-literal=write=w

# No controller runs, so this makes the pods as a controller would. Only pods go through admission.
kube create serviceaccount default
pod_of() {
	kube get "$1" -o json | jq '.spec.template + {apiVersion: "v1", kind: "Pod"} |
		.metadata.generateName = "pod-"' | jq "${2:-.}"
}
pod_of daemonset/smolder-agent >"$work/agent.json"
pod_of statefulset/smolder-server \
	'.spec.volumes += [{name: "store", persistentVolumeClaim: {claimName: "store"}}]' >"$work/server.json"
kube create -f "$work/agent.json" -o json 2>/dev/null | jq -e '.spec.priority == 1000000 and
	.spec.containers[0].securityContext.appArmorProfile.type == "Unconfined"' >/dev/null ||
	fail "the agent's pod lacks its priority, or AppArmor would confine it"

# The server meets the strictest standard. The agent cannot, which shows that the check works.
kube label --overwrite namespace smolder pod-security.kubernetes.io/enforce=restricted &>/dev/null
while kube create --dry-run=server -f "$work/agent.json" &>"$work/refusal"; do
	((SECONDS < 900)) || fail "a restricted namespace takes the agent"
done
grep -q 'violates PodSecurity' "$work/refusal" || fail "$(<"$work/refusal")"
kube create -f "$work/server.json"

# Smolder must know every option that the manifests give it.
for pod in agent server; do
	mapfile -t arguments < <(jq -r '.spec.containers[0].args[]' "$work/$pod.json")
	"${BUILD:-build}/smolder" "${arguments[@]}" --help >/dev/null
done
echo "The API server accepts both manifests and their pods."
