// Gives a carrier's time to the virtual thread that is mounted on it, with that thread's own stack.
// The dispatcher and the time accounting call this on the capture thread.
#pragma once

#include "bpf/abi/messages.h"
#include "capture/process/process.h"
#include "profile/model/copy.h"

// A thread's description is followed by its sample, but messages from other CPUs can come in
// between.
#define MOUNTED_SLOTS 256

// Zero-initialise it.
struct mounted_threads {
	struct {
		struct mounted_thread thread;
		uint64_t time_ns;
	} recent[MOUNTED_SLOTS];
};

void mounted_learn(struct mounted_threads *mounted, struct process *process,
		   const struct virtual_thread_message *message, size_t size,
		   struct profile *names);

// These two functions change the site of a carrier's sample or open wait into that of its virtual
// thread. They leave the site alone if no virtual thread is mounted.
void mounted_claim_sample(const struct mounted_threads *mounted, struct process *process,
			  const struct sample_message *sample, struct profile *names,
			  struct wait_site *site);
void mounted_claim_open_wait(struct process *process, const union runtime_thread *carrier,
			     struct profile *names, struct wait_site *site);

// Translates what it holds into the copier's target, which is to replace the capture's profile.
void mounted_move(struct mounted_threads *mounted, struct copier *copier);
