#include "proc/cpu_quota.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/procfs.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

static bool lists_cpu(const char *controllers)
{
	CLEANUP(free) char *padded = xasprintf(",%s,", controllers);
	return strstr(padded, ",cpu,");
}

// The controller is on v1 if a line names it, and otherwise on v2, whose line names none.
static char *find_cgroup(const char *cgroups, bool *ret_is_v1)
{
	CLEANUP(free) char *copy = xstrdup(cgroups);
	const char *found = NULL;
	*ret_is_v1 = false;
	for (char *rest = copy, *line; !*ret_is_v1 && (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");
		if (!line || (*controllers && !lists_cpu(controllers)))
			continue;
		found = line;
		*ret_is_v1 = *controllers;
	}
	return found ? xstrdup(found) : NULL;
}

// Returns the cgroup's folder, and the length of the mount point at its start. A container often
// mounts only its own part of the hierarchy.
static char *find_folder(const char *mounts, const char *cgroup, bool is_v1, size_t *ret_length)
{
	CLEANUP(free) char *copy = xstrdup(mounts);
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		char root[1024], point[1024], type[16], options[256];
		const char *tail = strstr(line, " - ");
		if (!tail || sscanf(line, "%*s %*s %*s %1023s %1023s", root, point) != 2 ||
		    sscanf(tail, " - %15s %*s %255s", type, options) != 2 ||
		    !text_equals(type, is_v1 ? "cgroup" : "cgroup2") ||
		    (is_v1 && !lists_cpu(options)))
			continue;
		size_t length = text_equals(root, "/") ? 0 : strlen(root);
		if (strncmp(cgroup, root, length) != 0 ||
		    (cgroup[length] && cgroup[length] != '/') ||
		    text_starts_with(cgroup + length, "/.."))
			continue;
		*ret_length = strlen(point);
		return xasprintf("%s%s", point,
				 text_equals(cgroup + length, "/") ? "" : cgroup + length);
	}
	return NULL;
}

// No quota is "max" on v2 and -1 on v1, and gives 0.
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
	bool is_v1;
	size_t top_length = 0;
	CLEANUP(free) char *cgroup = find_cgroup(cgroups, &is_v1);
	CLEANUP(free)
	char *folder = cgroup ? find_folder(mounts, cgroup, is_v1, &top_length) : NULL;
	struct cpu_quota smallest = {0};
	while (folder) {
		double cpus = read_cpus(folder, is_v1);
		if (cpus > 0 && (!smallest.folder || cpus < smallest.cpus)) {
			free(smallest.folder);
			smallest = (struct cpu_quota){xstrdup(folder), cpus};
		}
		char *slash = strrchr(folder + top_length, '/');
		if (!slash)
			break;
		*slash = '\0';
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
