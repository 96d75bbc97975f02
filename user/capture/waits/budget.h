// Steers which waits BPF walks. It divides the host's budget of walks among the processes, and
// tells BPF which stacks are idle (see bpf/idle.h). The time accounting and the windows call it,
// on the capture thread.
#pragma once

#include "bpf/abi/control.h"
#include "capture/process/process.h"

struct walk_budget {
	struct control *control;
	uint32_t of_process, of_host; // in walks a second; `of_host` is 0 if it has no limit
};

// Every process starts with the whole budget of a process.
struct walk_budget walk_budget_start(struct control *control, const struct capture_policy *policy,
				     uint64_t interval_ns, uint32_t cpus);
// Call it for each wait that BPF has walked.
void walk_budget_note(const struct walk_budget *budget, struct process *process,
		      const struct sample_message *sample, bool is_idle);
// Gives equal shares to the processes that have had a wait which is not idle since the last call.
void walk_budget_divide(const struct walk_budget *budget, struct processes *processes);
