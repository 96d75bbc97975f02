#!/bin/bash
# Runs the tests that use ClickHouse on two shards of a current release, which npm's package `chdb`
# holds (600 MB). $CHDB may name a libchdb.so that is already there, and $TESTS picks other tests.
# Its nodes cannot copy parts from each other, so replicas are tested only on Debian's release.
set -euo pipefail
cd "$(dirname "$0")/../.."
BUILD=${BUILD:-$PWD/build}

if [[ -z ${CHDB-} ]]; then
	[[ -d $BUILD/chdb/node_modules ]] ||
		npm install --ignore-scripts --no-audit --no-fund --prefix "$BUILD/chdb" chdb@3.4.0
	CHDB=$(find "$BUILD/chdb" -name libchdb.so -print -quit)
fi
programs=$(realpath --relative-base=. "$BUILD")
make -s BUILD="$programs" "$programs"/{smolder,e2e-tests,chdb-server}
tests='@(clickhouse/*|clickhouse_store/*|clickhouse_roll_up/*|*/*clickhouse*)'
CHDB=$CHDB CHDB_SERVER=$BUILD/chdb-server \
	"$BUILD/e2e-tests" --jobs 1 --filter "${TESTS:-$tests}" 2>&1 | tee "$BUILD/chdb.log"
# Criterion succeeds when its filter matches nothing.
grep -q 'Passing: [1-9]' "$BUILD/chdb.log"
