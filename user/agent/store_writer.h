// Runs all of the agent's work on its store on a worker thread: opening it, writing windows, expiry
// and roll-ups. Windows wait in a bounded queue while the disk is slow or full, and then share one
// transaction. Only the capture thread calls these functions, and none of them waits for the disk
// unless it says so.
#pragma once

#include "push/receiver.h"
#include "store/store.h"

struct store_writer_options {
	struct store_options store;
	const struct push_targets *push;
	uint64_t window_ns;
	// This is called on the worker thread once the store is open, and again whenever a new file
	// has taken the place of a damaged one.
	struct error *(*on_open)(void *context);
	void *context;
};

struct store_writer;

// Starts to open the store. Windows may be added at once.
MUST_CHECK struct error *store_writer_create(const struct store_writer_options *options,
					     struct store_writer **ret);
// Waits for the worker, and closes the store.
void store_writer_destroy(struct store_writer *writer);

// Takes ownership of the profile.
void store_writer_add(struct store_writer *writer, struct profile *profile);

// This descriptor is readable when store_writer_collect has something to do.
int store_writer_fd(const struct store_writer *writer);
// Takes the outcome of the worker's job if that has ended by `deadline_ns` (as in worker_take), and
// starts the next job. It fails only if the store could not be opened.
MUST_CHECK struct error *store_writer_collect(struct store_writer *writer, uint64_t deadline_ns);

struct store_writer_status {
	bool is_open;
	bool is_busy;	  // the worker has a job
	bool is_failing;  // windows are being lost, or none has been stored for minutes
	size_t unwritten; // windows
};

struct store_writer_status store_writer_status(const struct store_writer *writer);
// The store must be open.
void store_writer_write_metrics(const struct store_writer *writer, FILE *out);
