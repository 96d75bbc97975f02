#include "runtime/resident/resident.h"

#include "base/file.h"
#include "base/procfs.h"

#include <string.h>

static struct error *read_resident(const struct level_request *request, struct profile *profile)
{
	static const struct {
		const char *field, *kind;
	} kinds[] = {{"\nRssAnon:", "other"},
		     {"\nRssFile:", "mapped files"},
		     {"\nRssShmem:", "shared memory"}};
	CLEANUP(free)
	char *status = file_try_read("/proc/%d/status", procfs_living_id(request->pid));
	if (!status || !strstr(status, kinds[0].field))
		return error_create("process %d has no memory: it has exited", request->pid);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const char *field = strstr(status, kinds[i].field);
		uint64_t kib = field ? strtoull(field + strlen(kinds[i].field), NULL, 10) : 0;
		uint32_t frame = profile_add_marker(profile, kinds[i].kind);
		if (kib)
			level_add(profile, request, EVENT_RSS,
				  profile_add_stack(profile, &frame, 1), 1, kib << 10);
	}
	return NULL;
}

const struct level_reader resident_reader = {LEVEL_BIT(EVENT_RSS), read_resident};
