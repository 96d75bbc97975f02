#!/bin/bash
# On a new Debian 12 with only git, make and sudo, an ordinary user clones what is committed and
# runs `sudo make demo` and `sudo make test`. TARGETS=demo runs the first alone.
set -euo pipefail
# shellcheck source=tests/support/fresh_root.sh
. "$(dirname "$0")/../support/fresh_root.sh"

bootstrap git make sudo
in_root useradd --create-home --shell /bin/bash user
echo 'user ALL=(ALL) NOPASSWD: ALL' >"$FRESH/etc/sudoers.d/user"
printf 'cafile=/etc/ssl/certs/ca-certificates.crt\nregistry=%s\n' "$(npm config get registry)" \
	>"$FRESH/root/.npmrc"

git -c safe.directory='*' clone -q --bare --no-local "$ROOT" "$FRESH/srv/smolder.git"
in_root chown -R user /srv/smolder.git
as_user() {
	in_root su - user -c "$1"
}
as_user 'git clone -q file:///srv/smolder.git smolder'
checkout=$FRESH/home/user/smolder

for target in ${TARGETS:-demo test}; do
	start=$SECONDS
	as_user "cd smolder && sudo make $target" || fail "sudo make $target"
	echo "sudo make $target took $((SECONDS - start)) s"
	if [[ $target == demo ]]; then
		grep -q 'Shop\.' "$checkout/build/demo/cpu.svg" || fail "no Java method in cpu.svg"
	fi
done

[[ -z $(as_user 'git -C smolder status --porcelain') ]] || fail "the checkout was changed"
[[ -z $(find "$checkout" -uid 0 -print -quit) ]] || fail "root owns files of the checkout"
