#!/bin/bash
# Prints a folder that holds Debian's kernel, the modules for a shared folder, and busybox.
# They are downloaded once and never installed; remove the folder to get a newer kernel.
# Usage: fetch-kernel.sh DEBIAN_ARCHITECTURE 5.10|6.1
set -euo pipefail
cd "$(dirname "$0")/../.."
. scripts/guest/apt.sh

architecture=$1
case $2 in
5.10) name=$architecture-5.10 release=(bullseye) ;;
6.1) name=$architecture release=() ;;
*) echo "error: GUEST_KERNEL is 5.10 or 6.1, not $2" >&2; exit 2 ;;
esac
# The modules must be loaded in this order. A module that is built into the kernel has no file.
modules=(virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci netfs fscache
	9pnet 9pnet_virtio 9p)

download() {
	local image
	image=$(apt-cache "${apt[@]}" depends "linux-image-$architecture" |
		sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
	echo "Downloading $image into $cache"
	apt-get "${apt[@]}" -qq download "$image" busybox-static
}

unpack() {
	mkdir -p files kept/modules
	dpkg-deb --extract busybox-static_*.deb files
	dpkg-deb --fsys-tarfile linux-image-*.deb |
		tar -x -C files --wildcards '*/vmlinuz-*' '*/virtio*.ko*' '*/kernel/fs/*' '*/9p/*'
	cp files/boot/vmlinuz-* kept/vmlinuz
	find files -type f -name busybox -path '*/bin/*' -exec cp {} kept/ \;
	local i
	for i in "${!modules[@]}"; do
		find files -name "${modules[i]}.ko*" -exec cp {} "kept/modules/$((10 + i)).ko" \;
	done
}

if [[ ! -d $cache/$name ]]; then
	start_download "$architecture" "${release[@]}"
	download >&2
	unpack
	keep_download kept "$name"
fi
echo "$cache/$name"
