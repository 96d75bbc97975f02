#!/bin/bash
# Runs scripts as root in a throwaway QEMU guest with Debian's kernel. It needs neither KVM nor
# root, has no network and no disk, and sees the host's /usr, the checkout and $BUILD read-only.
#
# Usage: BUILD=FOLDER boot.sh SCRIPT...
#   GUEST_ARCH     amd64 (default) or arm64
#   GUEST_KERNEL   6.1 (default), which is Debian 12's, or 5.10, which is Debian 11's
#   GUEST_ROOT     a tree with the usr and etc for that architecture (default: the host's)
#   GUEST_TIMEOUT  in seconds (default: 1800)
set -euo pipefail
cd "$(dirname "$0")/../.."

architecture=${GUEST_ARCH:-amd64}
root=${GUEST_ROOT-}
case $architecture in
amd64) machine=(qemu-system-x86_64 -cpu max) console=ttyS0 ;;
arm64) machine=(qemu-system-aarch64 -machine virt -cpu cortex-a72) console=ttyAMA0 ;;
*) echo "error: GUEST_ARCH is amd64 or arm64, not $architecture" >&2; exit 2 ;;
esac
(($#)) || { echo "error: no script to run in the guest" >&2; exit 2; }

kernel=$(scripts/guest/fetch-kernel.sh "$architecture" "${GUEST_KERNEL:-6.1}")
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; rm -rf "$work"' EXIT

make_initramfs() {
	local tree=$work/tree folder
	install -d -m 755 "$tree" "$tree/etc"
	for folder in bin sbin lib lib64; do ln -s "usr/$folder" "$tree/$folder"; done
	cp -r "$kernel/busybox" "$kernel/modules" "$tree"
	install -m 755 scripts/guest/init.sh "$tree/init"
	printf 'CHECKOUT=%q BUILD=%q TESTS=%q\n' "$PWD" "$BUILD" "$*" >"$tree/settings"
	# Debian's JDKs and several commands are links into these folders of /etc.
	find "$root/etc" -maxdepth 1 \( -name alternatives -o -name 'java-*' \) \
		-exec cp -a {} "$tree/etc" \;
	printf '%s\n' root:x:0:0::/tmp:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >"$tree/etc/passwd"
	printf '%s\n' root:x:0: nogroup:x:65534: >"$tree/etc/group"
	echo '127.0.0.1 localhost' >"$tree/etc/hosts"
	(cd "$tree" && find . | cpio --create --format newc --owner 0:0 --quiet)
}

shares=()
share() {
	shares+=(-virtfs "local,mount_tag=$1,path=$2,readonly=$3,security_model=none,multidevs=remap")
}

make_initramfs "$@" >"$work/initramfs"
mkdir "$work/results"
touch "$work/results/output" "$work/console"
share usr "$root/usr" on
share checkout "$PWD" on
share build "$BUILD" on
share results "$work/results" off

# With a thread for each CPU, QEMU 7.2 can hang when a kprobe patches the scheduler.
# On a busy host, Linux 5.10 would panic because its first timer interrupts come late.
timeout "${GUEST_TIMEOUT:-1800}" "${machine[@]}" -accel tcg,thread=single -smp 3 -m 3G \
	-nodefaults -no-reboot -display none -serial "file:$work/console" "${shares[@]}" \
	-kernel "$kernel/vmlinuz" -initrd "$work/initramfs" \
	-append "console=$console quiet panic=-1 maxcpus=2 no_timer_check" </dev/null &
tail -n +1 -f --pid $! "$work/results/output"
wait $! || :

if [[ ! -s $work/results/status ]]; then
	tail -n 40 "$work/console" >&2
	echo "error: the guest hung or died; above is the end of its console" >&2
	exit 1
fi
exit "$(<"$work/results/status")"
