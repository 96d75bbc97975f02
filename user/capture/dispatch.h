// Hands each message from BPF to the part of the capture that it is for, and merges the kernel's
// reports of forks and mappings in by time. The capture's loop and the end of a window call it, on
// the capture thread.
#pragma once

#include "capture/follow.h"
#include "capture/held.h"
#include "capture/kernel/messages.h"
#include "capture/virtual/unmounted.h"
#include "capture/waits/accounting.h"

// Zero-initialise it, and set the members above the first blank line.
struct dispatcher {
	struct message_queue *messages;
	struct sideband *sideband;
	struct follower *follower;
	struct processes *processes;
	struct stacks *stacks;
	struct threads *threads;
	struct accounting *accounting;
	struct unmounted *unmounted;
	struct contexts *contexts;
	struct requests *requests;
	struct held *held;

	uint64_t samples;	// since the start
	uint64_t new_code_ns;	// when a sample last had code that may soon lose its name
	size_t unswept_ends;	// of processes; the sweep resets it
	struct map *ended_tids; // if set, it collects the tids of threads that end
};

// Handles every message and change so far.
void dispatch_all(struct dispatcher *dispatcher);
