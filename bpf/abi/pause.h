// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Describes how BPF watches a runtime's pauses, in which one of its threads stops all the others.
// BPF only copies the places that the runtime has named, whenever that thread leaves a CPU, and the
// runtime interprets the copies on the capture thread.
#pragma once

#include <linux/types.h>

#define MAX_PAUSE_WATCHES 1024
#define PAUSE_WORDS 8
#define PAUSE_REQUIRED_WORDS 4 // a reading is useless unless it has all of these first words
#define PAUSE_TEXT_SIZE 48

// The members are addresses in the process, or 0, unless they say otherwise.
struct pause_config {
	char thread_name[16]; // of the thread that stops the others, as the kernel has it
	__u64 words[PAUSE_WORDS];
	__u64 text;
	// These are for a runtime in which only an object gives the reason for a pause. They are
	// the addresses of the pointer to the current operation, and of the pointer to the queue of
	// waiting operations.
	__u64 operation, queue;
	__u32 queue_head, operation_next; // offsets that lead from the queue to its first object
};

struct pause_reading {
	__u64 words[PAUSE_WORDS];
	__u64 operation; // the first word of the current object, or else of the first that waits
	__u64 on_resume; // the thread has just got a CPU
	char text[PAUSE_TEXT_SIZE];
};

// A value of the map `pause_watches`, whose keys are pids.
struct pause_watch {
	struct pause_config config;
	__u64 sent_hash; // of the last reading
};
