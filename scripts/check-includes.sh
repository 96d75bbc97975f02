#!/bin/bash
# Fails if a file includes a header from a folder that its own folder may not use, or if the
# table below has a cycle. docs/architecture.md draws the same table.
set -euo pipefail
cd "$(dirname "$0")/.."

# Each folder may include itself, `base` and the folders in its row. Folders under user/ go by
# their own names, and a subfolder without a row belongs to its parent.
profile="profile/model profile/view profile/analysis"
declare -A allowed=(
	[cli]="agent background server record stat query store push http format symbolizer $profile"
	[agent]="record capture runtime server store push http proc $profile"
	[background]="record format $profile"
	[stat]="record capture runtime/hotspot proc profile/model"
	[server]="query store push http format viewer $profile"
	[query]="store format $profile"
	[store]="http format $profile"
	[push]="http format $profile"
	[record]="capture runtime runtime/hotspot runtime/python runtime/resident format proc
		symbolizer bpf/abi $profile"
	[capture]="runtime unwind proc symbolizer profile/model profile/analysis bpf/abi skeleton"
	[runtime]="proc symbolizer profile/model bpf/abi"
	["runtime/hotspot"]="runtime runtime/perfmap unwind proc symbolizer profile/model heap
		bpf/abi bpf/unwind"
	["runtime/perfmap"]="runtime proc symbolizer profile/model bpf/abi"
	["runtime/python"]="runtime proc symbolizer profile/model bpf/abi"
	["runtime/resident"]="runtime runtime/hotspot proc symbolizer profile/model"
	[unwind]="symbolizer bpf/abi bpf/unwind"
	[proc]="symbolizer"
	[symbolizer]="bpf/abi"
	[format]="heap viewer $profile"
	[heap]="profile/model"
	["profile/analysis"]="profile/view profile/model"
	["profile/view"]="profile/model"
	["profile/model"]=""
	[viewer]=""
	[http]=""
	[base]=""
	[bpf]="bpf/unwind bpf/abi vmlinux"
	["bpf/unwind"]="bpf/abi"
	["bpf/abi"]=""
)

# tsort fails on a cycle, and names the folders in it.
for from in "${!allowed[@]}"; do
	for to in ${allowed[$from]}; do echo "$from $to"; done
done | tsort >/dev/null

# set_folder VARIABLE PATH
set_folder() {
	local folder=${2%/*}
	while [[ $folder == */* && ! -v allowed[$folder] ]]; do folder=${folder%/*}; done
	printf -v "$1" '%s' "$folder"
}

status=0 from='' to=''
while IFS=: read -r file line; do
	header=${line#*\"} header=${header%\"*}
	set_folder from "${file#user/}"
	set_folder to "$header"
	if [[ ! -v allowed[$from] ]]; then
		echo "$file: $from has no row in $0" >&2
		status=1
	elif [[ $to != base && $to != "$from" && " ${allowed[$from]} " != *[[:space:]]"$to"[[:space:]]* ]]; then
		echo "$file: $from may not include $header" >&2
		status=1
	fi
done < <(grep -rs --include='*.[ch]' '^#include ".*/' user symbolizer bpf)

if grep -rls --include='*.[ch]' '^#include <bpf/' user symbolizer | grep -v '^user/capture/' >&2; then
	echo "only user/capture may use libbpf" >&2
	status=1
fi
if grep -rilE 'java|jvm|hotspot' user/capture >&2; then
	echo "user/capture must know runtimes only through user/runtime/runtime.h" >&2
	status=1
fi
exit $status
