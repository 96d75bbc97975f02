#!/bin/bash
# bundle.sh ENTRY: prints an ES module or a style sheet together with all that it imports, so that
# building the viewer needs no Node.js. It knows the forms that the viewer uses, each on one line:
#   import {a, b} from './file.js';   export const|function|class NAME   @import "./file.css";
set -euo pipefail

declare -A bundled

# Without indentation, blank lines and the comments that have their lines to themselves.
code_of() {
	sed -E -e 's/^[[:space:]]+//' -e '/^(\/\/|\* |\*\/?$|\/\*\*$|$)/d' \
		-e '/\*\/./!{/^\/\*.*\*\/$/d}' "$1"
}

# Each module keeps a scope of its own, and leaves its exports in `modules`.
print_module() {
	local exports
	exports=$(sed -nE 's/^export (const|class|function|async function) (\w+).*/\2/p' "$1" | paste -sd,)
	echo "modules['${1##*/}'] = (() => {"
	code_of "$1" | sed -E -e 's/^export //' \
		-e "s|^import (\{.*\}) from '.*/(.*)';|const \1 = modules['\2'];|"
	echo "return {$exports};})();"
}

bundle() {
	local name=${1##*/} import
	if [[ -v bundled[$name] ]]; then
		[[ ${bundled[$name]} -ef $1 ]] && return
		echo "$0: two files are called $name" >&2
		exit 1
	fi
	bundled[$name]=$1
	while read -r import; do
		bundle "${1%/*}/$import"
	done < <(sed -nE "s/^@?import .*['\"](.*)['\"];$/\1/p" "$1")
	if [[ $1 == *.js ]]; then
		print_module "$1"
	else
		code_of "$1" | sed '/^@import /d'
	fi
}

[[ $1 == *.js ]] && echo "'use strict'; const modules = {};"
bundle "$1"
