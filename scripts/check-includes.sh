#!/bin/bash
# Fails if an include points against the layering of docs/architecture.md.
set -euo pipefail
cd "$(dirname "$0")/.."

# A folder may include `base`, itself, and whatever it can reach along these arrows.
declare -A arrows=(
	[cli]="service"
	[service]="capture store push"
	[store]="net format"
	[push]="net format"
	[format]="viewer profile"
	[capture]="profile jvm skeleton"
	[jvm]="symbolizer bpf/unwind"
	[bpf]="bpf/unwind vmlinux"
	["bpf/unwind"]="bpf/abi"
)

reaches() {
	[[ $1 == "$2" ]] && return
	local next
	for next in ${arrows[$1]-}; do
		reaches "$next" "$2" && return
	done
	return 1
}

set_layer() {
	case $2 in
	bpf/abi/* | bpf/unwind/*) printf -v "$1" '%s' "$(cut -d/ -f1,2 <<<"$2")" ;;
	*) printf -v "$1" '%s' "${2%%/*}" ;;
	esac
}

status=0 from='' to=''
while IFS=: read -r file line; do
	header=${line#*\"} header=${header%\"*}
	set_layer from "${file#user/}"
	set_layer to "$header"
	if [[ $to != base ]] && ! reaches "$from" "$to"; then
		echo "$file: $from may not include $header" >&2
		status=1
	fi
done < <(grep -rs --include='*.[ch]' '^#include ".*/' user symbolizer bpf)

if grep -rls --include='*.[ch]' '^#include <bpf/' user symbolizer | grep -v '^user/capture/' >&2; then
	echo "only user/capture may use libbpf" >&2
	status=1
fi
exit $status
