#!/bin/bash
# Runs the store's suite on a current ClickHouse engine, which npm's package `chdb` holds (600 MB).
# $CHDB may name a libchdb.so that is already there.
set -euo pipefail
cd "$(dirname "$0")/../.."
BUILD=${BUILD:-$PWD/build}

if [[ -z ${CHDB-} ]]; then
	[[ -d $BUILD/chdb/node_modules ]] ||
		npm install --ignore-scripts --no-audit --no-fund --prefix "$BUILD/chdb" chdb@3.4.0
	CHDB=$(find "$BUILD/chdb" -name libchdb.so -print -quit)
fi
programs=$(realpath --relative-base=. "$BUILD")
make -s BUILD="$programs" "$programs/chdb-tests"
CHDB=$CHDB "$BUILD/chdb-tests" --jobs 1 --filter 'chdb/*' 2>&1 | tee "$BUILD/chdb.log"
# Criterion succeeds when its filter matches nothing.
grep -q 'Passing: [1-9]' "$BUILD/chdb.log"
