#!/bin/bash
# The Debian package passes lintian. On a new Debian 12 that never saw the checkout, it installs,
# profiles a JVM, keeps edited settings over an upgrade, and leaves nothing when purged.
set -euo pipefail
# shellcheck source=tests/support/fresh_root.sh
. "$(dirname "$0")/../support/fresh_root.sh"

package=$(make -s BUILD="$BUILD" deb | tail -1)
lintian --allow-root --fail-on error,warning "$package" || fail "lintian"

bootstrap ca-certificates
cp "$package" "$FRESH/tmp/smolder.deb"
cp -r "$BUILD/examples/java" "$FRESH/srv/classes"
apt_get() {
	in_root apt-get -qq --no-install-recommends "$@" >"$SCRATCH/apt.log" 2>&1 ||
		fail "$(tail -20 "$SCRATCH/apt.log")"
}
apt_get update
apt_get install /tmp/smolder.deb

# This runs before the JDK is installed, whose libraries could hide a missing dependency.
exec {log}< <(in_root smolder serve --store /tmp/store --listen 127.0.0.1:0 2>&1)
url=$(grep -m1 -o 'http://[0-9.:]*' <&"$log") || fail "the server did not start"
in_root smolder convert - --push "$url" <<<'main;work 1' || fail "the HTTP client does not work"

apt_get install default-jre-headless
in_root smolder -F 499 -f /tmp/burn.folded -f /tmp/burn.html -- java -cp /srv/classes Burn 3
expect_burn_profile "$FRESH/tmp/burn.folded"

echo '# mine' >>"$FRESH/etc/smolder/agent.conf"
apt_get install --reinstall /tmp/smolder.deb
grep -q '# mine' "$FRESH/etc/smolder/agent.conf" || fail "an upgrade replaced the settings"

apt_get purge smolder
left=$(find "$FRESH"/{etc,usr} -name '*smolder*')
[[ -z $left ]] || fail "a purge left $left"
