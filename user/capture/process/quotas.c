#include "capture/process/quotas.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/procfs.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>

#define MAX_CGROUPS 4096

void quotas_watch(struct quotas *quotas, const struct process_facts *facts)
{
	CLEANUP(free)
	char *cgroups = file_try_read("/proc/%d/cgroup", procfs_living_id(facts->pid));
	if (!cgroups || quotas->seen.count >= MAX_CGROUPS ||
	    map_insert(&quotas->seen, hash_bytes(cgroups, strlen(cgroups)))->number++)
		return;
	struct watched_quota added = {cpu_quota_of_process(facts->pid), .first = *facts};
	bool is_new = added.quota.folder && cpu_quota_read_throttling(&added.quota, &added.before);
	VEC_FOREACH(watched, &quotas->watched)
		is_new = is_new && !text_equals(watched->quota.folder, added.quota.folder);
	if (is_new)
		VEC_PUSH(&quotas->watched, added);
	else
		cpu_quota_clear(&added.quota);
}

void quotas_report(struct quotas *quotas, struct profile *notes)
{
	VEC_FOREACH(watched, &quotas->watched) {
		struct cpu_throttling now, before = watched->before;
		if (!cpu_quota_read_throttling(&watched->quota, &now))
			continue;
		watched->before = now;
		if (now.throttled_periods > before.throttled_periods)
			profile_warn(
				notes,
				"%s (pid %d) was throttled in %s of %s periods by its cgroup's "
				"quota of %g CPUs; in -e wall, that time is the state throttled",
				watched->first.name, watched->first.pid,
				count_format(now.throttled_periods - before.throttled_periods).text,
				count_format(now.periods - before.periods).text,
				watched->quota.cpus);
	}
}

void quotas_clear(struct quotas *quotas)
{
	VEC_FOREACH(watched, &quotas->watched)
		cpu_quota_clear(&watched->quota);
	VEC_FREE(&quotas->watched);
	map_clear(&quotas->seen);
}
