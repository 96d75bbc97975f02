// Records the pauses in which a runtime stops all of a process's threads, with the thread that was
// the last to stop. It tells BPF what to read in each process, and has the runtime interpret the
// readings. The follower, the dispatcher and the end of a window call it, on the capture thread.
#pragma once

#include "bpf/abi/pause.h"
#include "capture/kernel/programs.h"
#include "capture/waits/accounting.h"
#include "proc/process.h"

// Zero-initialise it, and set `programs` and `accounting`.
struct pauses {
	struct programs *programs;
	struct accounting *accounting; // for its threads, its profile and its clock

	struct map by_pid;
	struct pid_vec unmarked; // BPF has their places, but does not know their threads yet
	int64_t unlisted;	 // pauses that no row stands for alone, since the last window
};

// Call it after the events have chosen their programs, and before those load. Pauses come with
// every recording of waits, and otherwise only if they are `wanted`.
void pauses_choose(struct programs *programs, bool wanted);

// Prepares to watch a process, if its runtime has come up and it is not watched yet.
void pauses_visit(struct pauses *pauses, struct process *process);
// Begins to watch the processes that were visited since the last call.
void pauses_begin_watches(struct pauses *pauses);

void pauses_add_reading(struct pauses *pauses, struct process *process,
			const struct pause_message *message);
// Notes a sample with `delays_pauses`.
void pauses_add_sample(struct pauses *pauses, struct thread *thread,
		       const struct sample_message *message, uint32_t stack);

// Counts the window's losses and forgets ended processes. The last window also gets the pauses
// that are still in progress at `end_ns`.
void pauses_close_window(struct pauses *pauses, uint64_t end_ns, bool is_last);
// Translates the ids that the watches hold into the copier's target, which is to replace the
// capture's profile.
void pauses_move(struct pauses *pauses, struct copier *copier);
void pauses_clear(struct pauses *pauses);
