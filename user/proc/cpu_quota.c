#include "proc/cpu_quota.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/procfs.h"
#include "proc/cgroup.h"

#include <stdio.h>
#include <string.h>

// A cgroup without a quota has "max" on v2 and -1 on v1, and this then returns 0.
static double read_cpus(const char *folder, bool is_v1)
{
	CLEANUP(free)
	char *quota = file_try_read("%s/%s", folder, is_v1 ? "cpu.cfs_quota_us" : "cpu.max");
	CLEANUP(free) char *period = is_v1 ? file_try_read("%s/cpu.cfs_period_us", folder) : NULL;
	char *rest = NULL;
	double quota_us = strtod(quota ?: "", &rest), period_us = strtod(period ?: rest, NULL);
	return quota_us > 0 && period_us > 0 ? quota_us / period_us : 0;
}

struct cpu_quota cpu_quota_find(const char *cgroups, const char *mounts)
{
	struct cpu_quota smallest = {0};
	CLEANUP(cgroup_clear) struct cgroup cgroup = cgroup_find("cpu", cgroups, mounts);
	for (; cgroup.folder; cgroup_ascend(&cgroup)) {
		double cpus = read_cpus(cgroup.folder, cgroup.is_v1);
		if (cpus > 0 && (!smallest.folder || cpus < smallest.cpus)) {
			free(smallest.folder);
			smallest = (struct cpu_quota){xstrdup(cgroup.folder), cpus};
		}
	}
	return smallest;
}

struct cpu_quota cpu_quota_of_process(pid_t pid)
{
	CLEANUP(free) char *cgroups = file_try_read("/proc/%d/cgroup", procfs_living_id(pid));
	CLEANUP(free) char *mounts = file_try_read("/proc/self/mountinfo");
	return cpu_quota_find(cgroups ?: "", mounts ?: "");
}

void cpu_quota_clear(struct cpu_quota *quota)
{
	free(TAKE(quota->folder));
}

static uint64_t number_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);
	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

bool cpu_quota_read_throttling(const struct cpu_quota *quota, struct cpu_throttling *ret)
{
	CLEANUP(free) char *stat = file_try_read("%s/cpu.stat", quota->folder);
	*ret = (struct cpu_throttling){number_after(stat ?: "", "nr_periods "),
				       number_after(stat ?: "", "nr_throttled ")};
	return stat;
}
