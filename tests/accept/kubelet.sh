#!/bin/bash
# Runs a real kubelet with containerd in the QEMU guest: see kubelet-guest.bash.
set -euo pipefail
cd "$(dirname "$0")/../.."
BUILD=${BUILD:-$PWD/build}
kubernetes=$(scripts/install-kubernetes.sh)
node=$BUILD/kubelet

# The runtime is only unpacked, because its package would start a service on this machine.
rm -rf "$node"
mkdir -p "$node/examples"
(cd "$node" && apt-get download -qq containerd runc)
for package in "$node"/*.deb; do dpkg -x "$package" "$node"; done
cp "$kubernetes/kubelet" "$BUILD/smolder" "$node/usr/bin"
cp -r "$BUILD/examples/java" "$node/examples"
"$kubernetes/kubectl" patch --local --type merge -p '{}' -o json -f packaging/daemonset.yaml |
	jq 'select(.kind == "DaemonSet").spec.template' >"$node/agent.json"
BUILD=$node GUEST_TIMEOUT=7200 scripts/guest/boot.sh tests/accept/kubelet-guest.bash
