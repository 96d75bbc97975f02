#include "proc/cgroup_names.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"

#define HEX_DIGITS "0123456789abcdef"

// Container runtimes put their own words around the id: docker-ID.scope, cri-containerd-ID.scope,
// plain ID.
static bool find_container(const char *part, struct cgroup_names *names)
{
	const size_t id_length = sizeof(names->container) - 1;
	for (const char *at = part; *at && !strstr(part, "conmon");) {
		size_t length = strspn(at, HEX_DIGITS);
		if (length == id_length) {
			memcpy(names->container, at, id_length);
			return true;
		}
		at += length ?: 1;
	}
	return false;
}

// A pod's cgroup is called podUID, with '_' for '-' under systemd. A static pod's id is 32 digits
// without dashes.
static void find_pod(const char *part, struct cgroup_names *names)
{
	for (const char *at = part; (at = strstr(at, "pod"));) {
		at += strlen("pod");
		size_t length = strspn(at, HEX_DIGITS "-_");
		if (length != 32 && length != sizeof(names->pod) - 1)
			continue;
		for (size_t i = 0; i < length; i++)
			names->pod[i] = (char)(at[i] == '_' ? '-' : at[i]);
		names->pod[length] = '\0';
	}
}

static void read_path(char *path, struct cgroup_names *names)
{
	for (const char *part; (part = strsep(&path, "/"));) {
		find_pod(part, names);
		// The unit above a container is its runtime, and user@ holds all that a user runs.
		if (find_container(part, names) || text_starts_with(part, "user@"))
			names->unit[0] = '\0';
		else if (text_ends_with(part, ".service"))
			snprintf(names->unit, sizeof(names->unit), "%.*s",
				 (int)(strlen(part) - strlen(".service")), part);
	}
}

struct cgroup_names cgroup_names_parse(const char *text)
{
	struct cgroup_names names = {0};
	CLEANUP(free) char *copy = xstrdup(text);
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");
		struct cgroup_names found = names;
		read_path(line, &found);
		// Of the v1 hierarchies, only systemd's own follows the units all the way down.
		if (line && *controllers && !text_equals(controllers, "name=systemd"))
			memcpy(found.unit, names.unit, sizeof(found.unit));
		names = found;
	}
	return names;
}

struct cgroup_names cgroup_names_of(pid_t pid)
{
	CLEANUP(free) char *text = file_try_read("/proc/%d/cgroup", pid);
	return cgroup_names_parse(text ?: "");
}
