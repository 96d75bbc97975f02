// Adds the time of virtual threads that are not mounted, of which the kernel knows nothing. It
// finds the processes that have such threads, has the scanner read them, and merges the results
// with BPF's messages by time. The capture thread calls it. For a process without virtual threads
// it makes a few reads now and then, and starts no thread.
#pragma once

#include "capture/virtual/scanner.h"
#include "capture/virtual/unmounted_waits.h"

// Zero-initialise it, and set the members above the first blank line. Without `settings.policy` it
// does nothing.
struct unmounted {
	struct processes *processes;
	struct accounting *accounting;
	const struct control *control;
	struct scan_settings settings;

	struct virtual_scanner *scanner; // NULL until it is needed
	struct map by_pid;		 // the processes that are being read
	uint64_t serial;
	uint64_t searched_ns;
	uint64_t edge_ns; // while it is set, later results wait for the next window
};

// Looks for processes that have begun to use virtual threads, and for those that have ended.
// `start_ns` is the start of the recording in the first call, and 0 in all others.
void unmounted_search(struct unmounted *unmounted, uint64_t start_ns);

// Applies the results of the scans up to this time.
void unmounted_catch_up(struct unmounted *unmounted, uint64_t until_ns);
// Call this before handling the start of a request, or a write of its reply.
void unmounted_see_request_step(struct unmounted *unmounted, const struct request_step *step);

// Adds all time up to `edge_ns`, and clears `edge_ns`.
void unmounted_flush(struct unmounted *unmounted, bool last);
// Translates what it holds into the copier's target, which is to replace the capture's profile.
void unmounted_move(struct unmounted *unmounted, struct copier *copier);
void unmounted_clear(struct unmounted *unmounted);
