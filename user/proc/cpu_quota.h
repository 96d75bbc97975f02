// Finds the CPU quota that limits a process, and reads how often the kernel has enforced it, on
// cgroup v1 and v2. A recording and `smolder doctor` call it, on any thread.
#pragma once

#include "base/cleanup.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct cpu_quota {
	char *folder; // of the cgroup that has the quota, or NULL if there is none
	double cpus;
};

// The counters of the cgroup's cpu.stat.
struct cpu_throttling {
	uint64_t periods, throttled_periods;
};

// Gives the smallest quota of the process's cgroup and of those of its ancestors that are mounted.
// `cgroups` is the text of /proc/PID/cgroup, and `mounts` that of /proc/self/mountinfo.
struct cpu_quota cpu_quota_find(const char *cgroups, const char *mounts);
struct cpu_quota cpu_quota_of_process(pid_t pid);
void cpu_quota_clear(struct cpu_quota *quota);
#define cleanup_cpu_quota_clear cpu_quota_clear

// Returns false if the cgroup has gone.
bool cpu_quota_read_throttling(const struct cpu_quota *quota, struct cpu_throttling *ret);
