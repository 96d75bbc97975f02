# shellcheck shell=bash
# The checks that need a new Debian 12 machine source this file. The script starts again in its own
# mount and pid namespaces, so that no mount and no process outlives it.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PATH=$PATH:/usr/sbin

if ((EUID != 0)); then
	echo "skipped: it needs root"
	exit 77
fi
if (($$ != 1)); then
	exec unshare --mount --pid --fork --mount-proc --kill-child bash "$0" "$@"
fi

cd "$ROOT" || exit
# BUILD must be spelled as make spells it, or make would not recognise its own files.
BUILD=$(realpath -m --relative-base=. "${BUILD:-build}")

SCRATCH=$(mktemp -d -p /var/tmp)
FRESH=$SCRATCH/root
mkdir "$FRESH"
# The root is a mount point, so that one recursive umount detaches everything below it before rm
# runs.
mount --bind "$FRESH" "$FRESH"
trap 'umount --recursive --lazy "$FRESH" && rm -rf --one-file-system "$SCRATCH"' EXIT
trap 'exit 130' INT TERM

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

mount_kernel_folders() {
	mkdir -p "$FRESH"/{proc,sys,dev}
	mount -t proc proc "$FRESH/proc"
	mount --rbind /sys "$FRESH/sys"
	mount --rbind /dev "$FRESH/dev"
}

# Runs a command there, with nothing of this environment.
in_root() {
	env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root DEBIAN_FRONTEND=noninteractive \
		chroot "$FRESH" "$@"
}

# The host's Debian sources, as "URI SUITE", with the release's own first.
debian_sources() {
	# shellcheck disable=SC2016 # these are apt's variables
	apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Origin: Debian' 'Identifier: Packages' |
		grep ' bookworm' | sort -u -k2
}

# bootstrap [PACKAGE...] reaches the network as the host does: its mirror, proxy, resolver and CAs.
bootstrap() {
	local mirror packages=$*
	mirror=$(debian_sources | awk '$2 == "bookworm" { print $1 }')
	[[ -n $mirror ]] || fail "apt knows no mirror of Debian 12: run \`apt-get update\`"
	mkdir -p "$FRESH/etc/dpkg/dpkg.cfg.d"
	echo force-unsafe-io >"$FRESH/etc/dpkg/dpkg.cfg.d/unsafe-io"
	debootstrap --variant=minbase ${packages:+"--include=${packages// /,}"} bookworm "$FRESH" \
		"$mirror" >"$SCRATCH/debootstrap.log" 2>&1 || fail "$(tail "$SCRATCH/debootstrap.log")"
	debian_sources | sed 's/.*/deb & main/' >"$FRESH/etc/apt/sources.list"
	apt-config dump | sed -n '/^Acquire::https\?::Proxy/p' >"$FRESH/etc/apt/apt.conf.d/50proxy"
	cp -L /etc/resolv.conf /etc/hosts "$FRESH/etc/"
	if [[ -d /usr/local/share/ca-certificates ]]; then
		cp -rL /usr/local/share/ca-certificates "$FRESH/usr/local/share/"
	fi
	mount_kernel_folders
}

# The folded file must hold whole, named stacks of examples/java/Burn.java.
expect_burn_profile() {
	grep -q ';JavaMain;.*;Burn.main;Burn.serve;Burn.price' "$1" ||
		fail "no Burn.price under JavaMain in $1: $(head -3 "$1")"
}
