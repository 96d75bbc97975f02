#!/bin/bash
# Packs what `make install` installs as $BUILD/smolder_VERSION_ARCHITECTURE.deb, and prints that
# path. It needs no root.
set -euo pipefail
cd "$(dirname "$0")/../.."
umask 022

version=$(sed -n 's/^#define SMOLDER_VERSION "\(.*\)"/\1/p' user/base/version.h)
architecture=$(dpkg --print-architecture)
maintainer="${DEBFULLNAME:-The Smolder maintainers} <${DEBEMAIL:-smolder@example.invalid}>"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/smolder
doc=$root/usr/share/doc/smolder

# Debian 12 wants units under /lib.
DESTDIR=$root PREFIX=/usr SYSCONFDIR=/etc UNITDIR=/lib/systemd/system \
	ZSHDIR=/usr/share/zsh/vendor-completions packaging/install.sh install
strip --remove-section=.comment --remove-section=.note "$root/usr/bin/smolder"
gzip -9n "$root/usr/share/man/man1/smolder.1"
{ cat LICENSE; printf '\nThe BPF programs (bpf/):\n\n'; cat bpf/LICENSE; } >"$doc/copyright"
echo "On Debian, that licence is in /usr/share/common-licenses/GPL-2." >>"$doc/copyright"
printf 'smolder (%s) stable; urgency=medium\n\n  * Version %s.\n\n -- %s  %s\n' "$version" \
	"$version" "$maintainer" "$(date -R -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")" |
	gzip -9n >"$doc/changelog.gz"

mkdir "$root/DEBIAN"
touch "$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O "$root/usr/bin/smolder")
units=$(cd packaging/systemd && echo *.service)
for file in control postinst prerm postrm; do
	sed "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@MAINTAINER@/$maintainer/
		s/@SIZE@/$(du -sk "$root" | cut -f1)/; s/@LIBRARIES@/${libraries#*=}/
		s/@UNITS@/$units/" "packaging/deb/$file" >"$root/DEBIAN/$file"
done
chmod 755 "$root"/DEBIAN/p*
(cd "$root" && find etc -type f -printf '/%p\n' | sort >DEBIAN/conffiles &&
	find usr lib -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

package=$BUILD/smolder_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "$package"
