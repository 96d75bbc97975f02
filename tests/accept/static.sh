#!/bin/bash
# In a root folder that holds nothing else, the static binary must profile a JVM outside that root,
# run the agent with its web UI, and say which features it lacks.
set -euo pipefail
# shellcheck source=tests/support/fresh_root.sh
. "$(dirname "$0")/../support/fresh_root.sh"

make -s BUILD="$BUILD" static
cp "$BUILD/smolder-static" "$FRESH/smolder"
mount_kernel_folders
export no_proxy=127.0.0.1

exec {output}< <(exec java -cp "$BUILD/examples/java" Burn 120)
jvm=$!
read -r -u "$output" _
[[ $(in_root /smolder ps) == *Burn* ]] || fail "ps does not list the JVM"
in_root /smolder -d 3 -F 499 -f /burn.folded "$jvm"
expect_burn_profile "$FRESH/burn.folded"

exec {log}< <(in_root /smolder agent --store /store --window 1s --listen 127.0.0.1:0 "$jvm" 2>&1)
url=$(grep -m1 -o 'http://[0-9.:]*' <&"$log") || fail "the agent did not start"
for _ in {1..60}; do
	curl -s -o "$SCRATCH/agent.folded" "$url/api/v1/profile?format=collapsed"
	grep -q Burn.price "$SCRATCH/agent.folded" && break
	sleep 1
done
expect_burn_profile "$SCRATCH/agent.folded"

expect_left_out() {
	local said
	said=$(in_root /smolder "$@" 2>&1) && fail "smolder $* worked"
	[[ $said == *"static build"*hint:* ]] || fail "smolder $* said: $said"
}
expect_left_out convert /burn.folded --push "$url"
expect_left_out query --store "$url"
expect_left_out serve --store /served --listen 127.0.0.1:0 --tls-cert-file /c --tls-key-file /k
