#include "base/spare_memory.h"

#include "base/alloc.h"
#include "base/file.h"

#include <ctype.h>
#include <string.h>

struct hierarchy {
	const char *line; // what precedes the path in /proc/self/cgroup
	const char *mount, *limit, *usage;
	const char *cache[2]; // the keys of the page cache in memory.stat
};

static const struct hierarchy hierarchies[] = {
	{"0::",
	 "/sys/fs/cgroup",
	 "memory.max",
	 "memory.current",
	 {"\ninactive_file ", "\nactive_file "}},
	{":memory:",
	 "/sys/fs/cgroup/memory",
	 "memory.limit_in_bytes",
	 "memory.usage_in_bytes",
	 {"\ntotal_inactive_file ", "\ntotal_active_file "}},
};

static uint64_t number_after(const char *text, const char *key, uint64_t fallback)
{
	const char *at = text ? strstr(text, key) : NULL;
	if (!at)
		return fallback;
	at += strlen(key);
	at += strspn(at, " ");
	return isdigit((unsigned char)*at) ? strtoull(at, NULL, 10) : fallback;
}

static uint64_t spare_in_cgroup(const struct hierarchy *hierarchy, const char *folder)
{
	CLEANUP(free) char *limit_text = file_try_read("%s/%s", folder, hierarchy->limit);
	uint64_t limit = number_after(limit_text, "", UINT64_MAX);
	if (limit == UINT64_MAX)
		return limit;
	CLEANUP(free) char *usage = file_try_read("%s/%s", folder, hierarchy->usage);
	CLEANUP(free) char *statistics = file_try_read("%s/memory.stat", folder);
	uint64_t used = number_after(usage, "", 0);
	for (size_t i = 0; i < ARRAY_SIZE(hierarchy->cache); i++) {
		uint64_t cache = number_after(statistics, hierarchy->cache[i], 0);
		used -= MIN(cache, used);
	}
	return limit - MIN(used, limit);
}

// A container may have only its own cgroup mounted. Then only the top folder of the path exists.
static uint64_t spare_in_hierarchy(const struct hierarchy *hierarchy, const char *root,
				   const char *cgroups)
{
	const char *line = strstr(cgroups, hierarchy->line);
	if (!line)
		return UINT64_MAX;
	line += strlen(hierarchy->line);
	CLEANUP(free)
	char *folder =
		xasprintf("%s%s%.*s", root, hierarchy->mount, (int)strcspn(line, "\n"), line);
	char *path = folder + strlen(root) + strlen(hierarchy->mount);
	for (uint64_t spare = UINT64_MAX;;) {
		uint64_t here = spare_in_cgroup(hierarchy, folder);
		spare = MIN(spare, here);
		char *slash = strrchr(path, '/');
		if (!slash)
			return spare;
		*slash = '\0';
	}
}

uint64_t spare_memory_read(const char *root)
{
	CLEANUP(free) char *host = file_try_read("%s/proc/meminfo", root);
	CLEANUP(free) char *cgroups = file_try_read("%s/proc/self/cgroup", root);
	uint64_t spare_kib = number_after(host, "MemAvailable:", UINT64_MAX);
	uint64_t spare = spare_kib == UINT64_MAX ? UINT64_MAX : spare_kib * 1024;
	for (size_t i = 0; cgroups && i < ARRAY_SIZE(hierarchies); i++) {
		uint64_t here = spare_in_hierarchy(&hierarchies[i], root, cgroups);
		spare = MIN(spare, here);
	}
	return spare;
}
