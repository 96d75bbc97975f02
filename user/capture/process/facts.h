// What is known about one sampled process. The capture keeps one such record for each process, and
// shows it to the label providers of its caller, on the capture thread.
#pragma once

#include "profile/model/profile.h"

#include <sys/types.h>

struct process_facts {
	pid_t pid;
	// This is `pid` or, if that process has gone, its nearest living ancestor. The process most
	// likely inherited its cgroup and environment from that ancestor.
	pid_t living_pid;
	char name[16]; // as the kernel has it
	// Its runtime's properties, such as its version, in a profile without samples; or NULL.
	struct profile *properties;
	uint32_t labels; // that its samples carry, or 0 until a sample needs them
};
