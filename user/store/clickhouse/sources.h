// Writes the subqueries that scope.h lists, from a shard's plan. Only scope.c calls it, on the
// thread that queries.
#pragma once

#include "store/clickhouse/scope.h"

void sources_write(const struct scope *scope, struct shard_reader *shard);
