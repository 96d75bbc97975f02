#!/bin/bash
# Installs the Debian packages that are missing from the named lists of packaging/packages/.
# With --check, or without root, it only names them, and fails.
#
# Usage: install-packages.sh [--check] LIST...
# A list has one package a line. For "a | b" either package will do, and a is installed if both
# are missing.
set -euo pipefail
cd "$(dirname "$0")/.."

may_install=$((EUID == 0))
if [[ ${1-} == --check ]]; then
	may_install=0
	shift
fi
(($#)) || { echo "usage: $0 [--check] LIST..." >&2; exit 2; }
lists=()
for name; do lists+=("packaging/packages/$name.txt"); done

if ! command -v dpkg-query >/dev/null; then
	echo "note: without dpkg, install the equivalents of ${lists[*]} yourself" >&2
	exit 0
fi

# Prints the names that the installed packages have or provide, one a line.
present_names() {
	dpkg-query -W -f '${db:Status-Status},${Package},${Provides}\n' |
		sed -n 's/^installed,//p' | tr , '\n' | sed 's/^ //; s/ .*//'
}

missing_packages() {
	local -A present
	local name line
	for name in $(present_names); do present[$name]=1; done
	cat "${lists[@]}" | sort -u | while read -r line; do
		for name in ${line//|/ }; do
			[[ -z ${present[$name]-} ]] || continue 2
		done
		echo "${line%% *}"
	done
}

# Debian starts a server as it installs it, but the tests run their own. So the packages' install
# scripts get an invoke-rc.d and a deb-systemd-invoke that do nothing. That leaves the machine's own
# policy (policy-rc.d) untouched.
install_without_starting() {
	stand_ins=$(mktemp -d)
	trap 'rm -rf "$stand_ins"' EXIT
	ln -s /bin/true "$stand_ins/invoke-rc.d"
	ln -s /bin/true "$stand_ins/deb-systemd-invoke"
	DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends --no-remove \
		-o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 \
		-o "DPkg::Path=$stand_ins:/usr/sbin:/usr/bin:/sbin:/bin" "$@" </dev/null
}

disable_services() {
	local file
	for file in $(dpkg-query -L "$@"); do
		case $file in
		/etc/init.d/*) update-rc.d "${file##*/}" disable || : ;;
		*/systemd/system/*.service | */systemd/system/*.socket | */systemd/system/*.timer)
			rm -f /etc/systemd/system/*.wants/"${file##*/}"
			;;
		esac
	done
}

names=$(missing_packages)
[[ -n $names ]] || exit 0
read -ra missing <<<"${names//$'\n'/ }"

if ((!may_install)); then
	echo "error: these Debian packages are missing: ${missing[*]}" >&2
	echo " hint: run \`sudo scripts/install-packages.sh $*\`" >&2
	exit 1
fi

echo "Installing these Debian packages: ${missing[*]}"
PATH=$PATH:/usr/sbin:/sbin
# One broken third-party source fails the update, yet need not stop the installation.
apt-get update -qq || :
install_without_starting "${missing[@]}"
disable_services "${missing[@]}"
