// Finds the folder of the cgroup that a process has for one controller, on cgroup v1 and v2. The
// readers of CPU quotas and of memory limits call it, on any thread.
#pragma once

#include "base/cleanup.h"

#include <stdbool.h>

struct cgroup {
	char *folder; // or NULL if the controller's hierarchy is not mounted
	size_t mount_length;
	bool is_v1;
};

// `cgroups` is the text of /proc/PID/cgroup, and `mounts` that of /proc/self/mountinfo.
struct cgroup cgroup_find(const char *controller, const char *cgroups, const char *mounts);
// Moves on to the parent cgroup. Above the mount point, the folder becomes NULL.
void cgroup_ascend(struct cgroup *cgroup);

static inline void cleanup_cgroup_clear(struct cgroup *cgroup)
{
	free(TAKE(cgroup->folder));
}
