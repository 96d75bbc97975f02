#!/bin/bash
# On a new Debian 12 with only git, make and sudo, an ordinary user clones what is committed and
# runs `sudo make test` and then `sudo make demo`. TARGETS=test or TARGETS=demo runs one alone.
# The tests must all run, within a budget of downloads and of time. TEST_SECONDS changes the time,
# which is meant for two idle cores.
set -euo pipefail
# shellcheck source=tests/support/fresh_root.sh
. "$(dirname "$0")/../support/fresh_root.sh"

DOWNLOAD_LIMIT_BYTES=218000000
TEST_SECONDS=${TEST_SECONDS:-300}

bootstrap git make sudo
in_root apt-get clean
in_root useradd --create-home --shell /bin/bash user
echo 'user ALL=(ALL) NOPASSWD: ALL' >"$FRESH/etc/sudoers.d/user"

git -c safe.directory='*' clone -q --bare --no-local "$ROOT" "$FRESH/srv/smolder.git"
in_root chown -R user /srv/smolder.git
as_user() {
	in_root su - user -c "$1"
}
as_user 'git clone -q file:///srv/smolder.git smolder'
checkout=$FRESH/home/user/smolder

# downloads FORMAT prints a line for each package that apt has fetched.
downloads() {
	find "$FRESH/var/cache/apt/archives" -name '*.deb' -printf "$1\n"
}

sum() {
	awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

check_test() {
	as_user 'cd smolder && sudo make test' 2>&1 | tee "$SCRATCH/test.log" || fail "sudo make test"
	local end=$EPOCHSECONDS bytes last_download seconds listed passed
	bytes=$(downloads %s | sum)
	((bytes > 0)) || fail "apt kept no package, so the downloads cannot be counted"
	last_download=$(downloads %Cs | sort -n | tail -1)
	seconds=$((end - last_download))
	listed=$(as_user 'smolder/build/unit-tests --list && smolder/build/commands-tests --list' |
		sed -n 's/^[^ ]*: \([0-9]*\) tests\?$/\1/p' | sum)
	passed=$(sed -n 's/.*Synthesis: .* Passing: \([0-9]*\) .*/\1/p' "$SCRATCH/test.log" | sum)
	echo "sudo make test downloaded $bytes bytes in $(downloads 1 | sum) packages," \
		"then took $seconds s, and passed $passed of $listed tests"
	((listed > 0 && passed == listed)) || fail "some tests did not run"
	! grep -F '[SKIP]' "$SCRATCH/test.log" || fail "some tests were skipped"
	((bytes <= DOWNLOAD_LIMIT_BYTES)) || fail "that is over $DOWNLOAD_LIMIT_BYTES bytes"
	((seconds <= TEST_SECONDS)) || fail "that is over $TEST_SECONDS s"
}

check_demo() {
	as_user 'cd smolder && sudo make demo' || fail "sudo make demo"
	grep -q 'Shop\.' "$checkout/build/demo/cpu.svg" || fail "no Java method in cpu.svg"
}

for target in ${TARGETS:-test demo}; do
	"check_$target"
done

[[ -z $(as_user 'git -C smolder status --porcelain') ]] || fail "the checkout was changed"
[[ -z $(find "$checkout" -uid 0 -print -quit) ]] || fail "root owns files of the checkout"
