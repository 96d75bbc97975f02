// Reads slow files on three worker threads: unwind tables, symbols on this machine, and
// debuginfod's answers. So a table, without which stacks break, never waits behind symbols, and a
// slow server delays nothing else. Only the capture thread calls these functions. It may wait for a
// local file for a limited time, and keeps emptying the kernel's buffers while it does.
#pragma once

#include "base/worker.h"

enum load_queue {
	LOAD_TABLES,
	LOAD_SYMBOLS,
	LOAD_DOWNLOADS,
	LOAD_QUEUE_COUNT
};

enum load_state {
	LOAD_NOT_STARTED,
	LOAD_RUNNING,
	LOAD_DONE
};

// Embed this as the first member of a struct from malloc(), which the loader frees.
struct load {
	struct job job; // private to the loader
	// This does the work on a worker, and must touch nothing that the capture thread uses.
	void (*run)(struct load *load);
	// This hands the result over, on the capture thread. It is called even if `run` was not.
	void (*finish)(struct load *load);
	enum load_state *state;
	const bool *cancelled; // the loader sets it; it turns true, atomically, as the capture ends
};

// Zero-initialise it, set the members above the first blank line, and call loader_start.
struct loader {
	void (*while_waiting)(void *context);
	void *context;

	// A wait ends when its queue has finished nothing for `patience_ns`, or when the monotonic
	// clock reaches `deadline_ns`. A wait for a table may go on for `patience_ns` past that.
	// The capture changes these three as it goes.
	uint64_t patience_ns, deadline_ns;
	bool waits_for_downloads;

	struct worker *workers[LOAD_QUEUE_COUNT];
	uint64_t progress_ns[LOAD_QUEUE_COUNT];
	bool cancelled;
};

// A load that has run makes `epoll_fd` readable.
MUST_CHECK struct error *loader_start(struct loader *loader, int epoll_fd);
// Cancels and finishes all loads.
void loader_clear(struct loader *loader);

bool loader_has_room(const struct loader *loader, enum load_queue queue);
// Takes the load, for which there must be room, and keeps `*load->state` up to date.
void loader_submit(struct loader *loader, enum load_queue queue, struct load *load);
// Finishes the loads that have run.
void loader_collect(struct loader *loader);
// Waits, within the limits above, until `*state` is LOAD_DONE, and returns whether it is. With
// NULL it waits for all loads of the queue.
bool loader_wait(struct loader *loader, enum load_queue queue, const enum load_state *state);
