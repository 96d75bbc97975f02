// Finds the cgroup whose memory limit a process will reach first, on cgroup v1 and v2.
// `smolder memory` calls it, and any thread may.
#pragma once

#include <stdint.h>
#include <sys/types.h>

// All members are zero if there is no limit.
struct memory_limit {
	uint64_t bytes;
	uint64_t charged_bytes; // to all processes of that cgroup
	uint64_t file_bytes;	// the part of those that is cached files, which the kernel can drop
};

// `cgroups` is the text of /proc/PID/cgroup, and `mounts` that of /proc/self/mountinfo.
struct memory_limit memory_limit_find(const char *cgroups, const char *mounts);
struct memory_limit memory_limit_of_process(pid_t pid);
