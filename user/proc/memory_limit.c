#include "proc/memory_limit.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/procfs.h"
#include "proc/cgroup.h"

#include <string.h>

// cgroup v1 spells "no limit" as a huge number, and v2 as "max".
#define NO_LIMIT_FROM (1ULL << 60)

static uint64_t read_number(const struct cgroup *cgroup, const char *v1_name, const char *v2_name)
{
	CLEANUP(free)
	char *text = file_try_read("%s/%s", cgroup->folder, cgroup->is_v1 ? v1_name : v2_name);
	return strtoull(text ?: "", NULL, 10);
}

static uint64_t read_file_bytes(const struct cgroup *cgroup)
{
	CLEANUP(free) char *stat = file_try_read("%s/memory.stat", cgroup->folder);
	uint64_t bytes = 0;
	for (int inactive = 0; stat && inactive < 2; inactive++) {
		CLEANUP(free)
		char *key = xasprintf("\n%s%sactive_file ", cgroup->is_v1 ? "total_" : "",
				      inactive ? "in" : "");
		const char *at = strstr(stat, key);
		bytes += at ? strtoull(at + strlen(key), NULL, 10) : 0;
	}
	return bytes;
}

static int64_t room_in(const struct memory_limit *limit)
{
	return (int64_t)(limit->bytes + limit->file_bytes - limit->charged_bytes);
}

struct memory_limit memory_limit_find(const char *cgroups, const char *mounts)
{
	struct memory_limit nearest = {0};
	CLEANUP(cgroup_clear) struct cgroup cgroup = cgroup_find("memory", cgroups, mounts);
	for (; cgroup.folder; cgroup_ascend(&cgroup)) {
		struct memory_limit limit = {
			read_number(&cgroup, "memory.limit_in_bytes", "memory.max")};
		if (!limit.bytes || limit.bytes >= NO_LIMIT_FROM)
			continue;
		limit.charged_bytes =
			read_number(&cgroup, "memory.usage_in_bytes", "memory.current");
		limit.file_bytes = read_file_bytes(&cgroup);
		if (!nearest.bytes || room_in(&limit) < room_in(&nearest))
			nearest = limit;
	}
	return nearest;
}

struct memory_limit memory_limit_of_process(pid_t pid)
{
	CLEANUP(free) char *cgroups = file_try_read("/proc/%d/cgroup", procfs_living_id(pid));
	CLEANUP(free) char *mounts = file_try_read("/proc/self/mountinfo");
	return memory_limit_find(cgroups ?: "", mounts ?: "");
}
