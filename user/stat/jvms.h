// Follows the JVMs of a target, and adds up their CPU time and allocation by pool, their
// collections and their safepoints. A thread's figures are gone once it ends, so they are read
// repeatedly. stat/run.c calls this module, on the main thread.
#pragma once

#include "base/map.h"
#include "proc/process.h"
#include "stat/totals.h"

// Zero-initialise it.
struct jvms {
	struct map by_pid;
	uint64_t read_ns; // when they were read last, or 0
	uint32_t parts;	  // the caller counts this up whenever it goes on with new totals
};

// Adds to `totals` what the JVMs among `pids` have done since the last call. The first call only
// notes where they stand; a JVM that comes later counts from its start.
void jvms_read(struct jvms *jvms, const struct pid_vec *pids, struct stat_totals *totals);

void jvms_clear(struct jvms *jvms);
#define cleanup_jvms_clear jvms_clear
