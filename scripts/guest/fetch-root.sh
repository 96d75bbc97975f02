#!/bin/bash
# Prints a folder with another architecture's /usr and /etc: the libraries to cross-build against,
# and the JDK and commands that the guest's tests run. It is downloaded again when the list changes.
# Usage: fetch-root.sh DEBIAN_ARCHITECTURE
set -euo pipefail
cd "$(dirname "$0")/../.."
. scripts/guest/apt.sh

architecture=$1
mapfile -t packages < <(grep -oE '^[^ ]+-dev' packaging/packages/build.txt)
packages+=(openjdk-17-jre-headless bash coreutils curl dash grep mawk mount python3 sed util-linux)
name=root-$architecture-$(cksum <<<"${packages[*]}" | cut -d' ' -f1)

# The packages' install scripts cannot run here, so this also makes the links that they would make.
unpack() {
	local file
	mkdir -p root/usr/{bin,sbin,lib}
	ln -s usr/{bin,sbin,lib} root
	for file in archives/*.deb; do
		dpkg-deb --fsys-tarfile "$file" | tar -x -C root --keep-directory-symlink
	done
	# The linker would follow an absolute link out of the tree.
	find root/usr/lib -type l -lname '/*' | while read -r file; do
		ln -sfnr "root$(readlink "$file")" "$file"
	done
	ln -s mawk root/usr/bin/awk
	ln -sr "root/usr/lib/jvm/java-17-openjdk-$architecture"/bin/java root/usr/bin/java
}

if [[ ! -d $cache/$name ]]; then
	start_download "$architecture"
	echo "Downloading Debian's $architecture libraries and JDK into $cache" >&2
	apt-get "${apt[@]}" -qq --download-only --no-install-recommends install "${packages[@]}" >&2
	unpack
	keep_download root "$name"
fi
echo "$cache/$name"
