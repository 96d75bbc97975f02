// Reads the running totals that a JVM keeps anyway: its collections, its safepoints, and the bytes
// that each thread has allocated. `smolder stat` calls it, and the thread that creates a meter owns
// it.
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <sys/types.h>

#define METER_COLLECTORS 3

// These count from the JVM's start.
struct meter_counters {
	struct meter_collector {
		char name[64]; // "" if there is no such collector
		uint64_t count, time_ns;
	} collectors[METER_COLLECTORS];
	uint64_t safepoints;
	uint64_t safepoint_ns, reach_ns; // the first includes the second
	uint64_t threads_started;
};

struct metered_thread {
	uint64_t address;
	pid_t inner_tid;
	uint64_t allocated_bytes;
};

DEFINE_VEC(metered_threads, struct metered_thread)

struct meter;

struct meter *meter_create(pid_t pid);
void meter_destroy(struct meter *meter);

// Appends the Java threads. The error has EAGAIN while the JVM is starting.
MUST_CHECK struct error *meter_read_threads(struct meter *meter, struct metered_threads *threads);
// Returns the name of such a thread, which the caller frees, or NULL.
char *meter_thread_name(struct meter *meter, const struct metered_thread *thread, const char *comm);
// It returns false if the JVM has no counters, as with -XX:-UsePerfData.
bool meter_read_counters(struct meter *meter, struct meter_counters *ret);
