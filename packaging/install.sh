#!/bin/bash
# Copies what was built to its places, or removes it from them. `make install` sets the variables.
# Usage: install.sh install|uninstall
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/.."
umask 022

action=$1
: "${BUILD:?}" "${PREFIX:?}" "${SYSCONFDIR:?}" "${UNITDIR:?}" "${DESTDIR=}"
share=$PREFIX/share

# place MODE SOURCE TARGET
place() {
	if [[ $action == install ]]; then
		install -D -m "$1" "$2" "$DESTDIR$3"
	else
		rm -f "$DESTDIR$3"
	fi
}

place 755 "$BUILD/smolder" "$PREFIX/bin/smolder"
place 644 "$BUILD/manual/smolder.1" "$share/man/man1/smolder.1"
place 644 "$BUILD/manual/smolder.bash" "$share/bash-completion/completions/smolder"
place 644 "$BUILD/manual/_smolder" "${ZSHDIR:-$share/zsh/site-functions}/_smolder"
for file in *.md docs/*.md docs/guides/*.md docs/images/*; do
	place 644 "$file" "$share/doc/smolder/$file"
done

for unit in packaging/systemd/*.service; do
	place 644 <(sed "s|/usr/bin/smolder|$PREFIX/bin/smolder|; s|/etc/smolder|$SYSCONFDIR/smolder|g
		s|/usr/share/doc|$share/doc|" "$unit") "$UNITDIR/${unit##*/}"
done

# The config files belong to the operator, so they are never replaced or removed.
for config in packaging/systemd/*.conf; do
	target=$SYSCONFDIR/smolder/${config##*/}
	[[ $action != install || -e $DESTDIR$target ]] || place 644 "$config" "$target"
done

if [[ $action == uninstall && -d $DESTDIR$share/doc/smolder ]]; then
	find "$DESTDIR$share/doc/smolder" -type d -empty -delete
fi
