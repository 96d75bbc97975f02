#include "proc/cgroup.h"

#include "base/alloc.h"
#include "base/text.h"

static bool lists(const char *controllers, const char *wanted)
{
	CLEANUP(free) char *padded = xasprintf(",%s,", controllers);
	CLEANUP(free) char *word = xasprintf(",%s,", wanted);
	return strstr(padded, word);
}

// The controller is on v1 if a line names it, and otherwise on v2, whose line names none.
static char *find_name(const char *controller, const char *cgroups, bool *ret_is_v1)
{
	CLEANUP(free) char *copy = xstrdup(cgroups);
	const char *found = NULL;
	*ret_is_v1 = false;
	for (char *rest = copy, *line; !*ret_is_v1 && (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");
		if (!line || (*controllers && !lists(controllers, controller)))
			continue;
		found = line;
		*ret_is_v1 = *controllers;
	}
	return found ? xstrdup(found) : NULL;
}

// Returns the cgroup's folder, and the length of the mount point at its start. A container often
// mounts only its own part of the hierarchy.
static char *find_folder(const char *controller, const char *mounts, const char *cgroup, bool is_v1,
			 size_t *ret_length)
{
	CLEANUP(free) char *copy = xstrdup(mounts);
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		char root[1024], point[1024], type[16], options[256];
		const char *tail = strstr(line, " - ");
		if (!tail || sscanf(line, "%*s %*s %*s %1023s %1023s", root, point) != 2 ||
		    sscanf(tail, " - %15s %*s %255s", type, options) != 2 ||
		    !text_equals(type, is_v1 ? "cgroup" : "cgroup2") ||
		    (is_v1 && !lists(options, controller)))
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

struct cgroup cgroup_find(const char *controller, const char *cgroups, const char *mounts)
{
	struct cgroup cgroup = {0};
	CLEANUP(free) char *name = find_name(controller, cgroups, &cgroup.is_v1);
	if (name)
		cgroup.folder =
			find_folder(controller, mounts, name, cgroup.is_v1, &cgroup.mount_length);
	return cgroup;
}

void cgroup_ascend(struct cgroup *cgroup)
{
	char *slash = strrchr(cgroup->folder + cgroup->mount_length, '/');
	if (slash)
		*slash = '\0';
	else
		free(TAKE(cgroup->folder));
}
