#include "proc/environment.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/procfs.h"
#include "base/text.h"

#define MAX_BYTES (2 << 20)

struct environment environment_read(pid_t pid)
{
	CLEANUP(free) char *path = xasprintf("/proc/%d/environ", procfs_living_id(pid));
	struct environment environment = {0};
	if (error_discard(file_read(path, MAX_BYTES, &environment.text, &environment.size)))
		return (struct environment){0};
	return environment;
}

const char *environment_get(const struct environment *environment, const char *name)
{
	size_t length = strlen(name);
	for (size_t at = 0; at < environment->size; at += strlen(environment->text + at) + 1) {
		const char *entry = environment->text + at;
		if (text_starts_with(entry, name) && entry[length] == '=' && entry[length + 1])
			return entry + length + 1;
	}
	return NULL;
}
