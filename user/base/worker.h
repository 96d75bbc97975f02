// Provides a thread that runs slow jobs one at a time, in the order in which they were submitted.
// The capture uses one for symbol files and the agent one for its store, so that neither can delay
// sampling. One thread owns a worker, and only that thread calls these functions.
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

// Embed this as the first member of the job's own struct. From worker_submit until worker_take
// returns it, the job belongs to the worker's thread.
struct job {
	void (*run)(struct job *job);
	struct job *next; // the worker's own
};

struct worker;

// Starts a thread with this name that blocks all signals, for work that keeps its own schedule.
MUST_CHECK struct error *thread_start(const char *name, void *(*run)(void *), void *context,
				      pthread_t *ret);

// `name` becomes the thread's name. At most `capacity` jobs are submitted and not yet taken back.
// The thread blocks all signals.
MUST_CHECK struct error *worker_create(const char *name, size_t capacity, struct worker **ret);
// It accepts NULL. Take back every job first.
void worker_destroy(struct worker *worker);
DEFINE_CLEANUP(worker_destroy, struct worker *)

// This never waits. If the worker is full, it returns false and the caller keeps the job.
MUST_CHECK bool worker_submit(struct worker *worker, struct job *job);
// Returns the oldest job once it has run. It returns NULL if there is no job, or if the monotonic
// clock reaches `deadline_ns` first: 0 never waits, and UINT64_MAX waits as long as it takes.
struct job *worker_take(struct worker *worker, uint64_t deadline_ns);
// Returns how many jobs were submitted and not yet taken back.
size_t worker_count(const struct worker *worker);
// This descriptor is readable while a job has run and has not been taken back.
int worker_fd(const struct worker *worker);
