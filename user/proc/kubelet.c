// The layout is that of pkg/kubelet/kuberuntime (helpers.go and legacy.go):
//   pods/NAMESPACE_POD_UID/
//   containers/POD_NAMESPACE_CONTAINER-ID.log
#include "proc/kubelet.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/vec.h"

#include <limits.h>

#define LINK_SUFFIX ".log"
// The kubelet cuts a link's name to NAME_MAX, and takes this much of an id to be enough.
#define SHORTEST_ID 6
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-."
#define DIGITS "0123456789"
// These are the characters of a generated name's random end, and of the hash of a Deployment's
// template.
#define RANDOM_CHARACTERS "bcdfghjklmnpqrstvwxz2456789"
#define HASH_CHARACTERS "bcdf456789"
#define RANDOM_LENGTH 5
// The API server cuts the start of a generated name so that the whole has this length.
#define LONGEST_GENERATED_NAME 63

struct entry {
	struct pod_names names;
	char id[65]; // the pod's UID, or the start of the container's id
};

struct kubelet_logs {
	VEC(struct entry) entries;
};

static bool take_name(char *to, size_t size, const char *name)
{
	return name && *name && !name[strspn(name, NAME_CHARACTERS)] &&
	       (size_t)snprintf(to, size, "%s", name) < size;
}

#define TAKE_NAME(field, name) take_name(field, sizeof(field), name)

static bool parse_pod(char *name, struct entry *entry)
{
	return TAKE_NAME(entry->names.namespace, strsep(&name, "_")) &&
	       TAKE_NAME(entry->names.pod, strsep(&name, "_")) && TAKE_NAME(entry->id, name);
}

static bool parse_container(char *name, struct entry *entry)
{
	size_t length = strlen(name);
	char *dash = strrchr(name, '-');
	if (!dash || !text_ends_with(dash, LINK_SUFFIX))
		return false;
	name[length - strlen(LINK_SUFFIX)] = *dash = '\0';
	return strlen(dash + 1) >= (length == NAME_MAX ? SHORTEST_ID : sizeof(entry->id) - 1) &&
	       TAKE_NAME(entry->id, dash + 1) && TAKE_NAME(entry->names.pod, strsep(&name, "_")) &&
	       TAKE_NAME(entry->names.namespace, strsep(&name, "_")) &&
	       TAKE_NAME(entry->names.container, name);
}

static bool list(struct kubelet_logs *logs, const char *parent, const char *folder,
		 bool (*parse)(char *name, struct entry *entry))
{
	CLEANUP(free) char *path = xasprintf("%s/%s", parent, folder);
	CLEANUP(closedir) DIR *directory = opendir(path);
	for (struct dirent *found; directory && (found = readdir(directory));) {
		struct entry entry = {0};
		if (parse(found->d_name, &entry))
			VEC_PUSH(&logs->entries, entry);
	}
	return directory;
}

static bool list_both(struct kubelet_logs *logs, const char *parent)
{
	bool has_containers = list(logs, parent, "containers", parse_container);
	return list(logs, parent, "pods", parse_pod) || has_containers;
}

struct kubelet_logs *kubelet_logs_read(const char *folder)
{
	struct kubelet_logs *logs = xcalloc(1, sizeof(*logs));
	if (!list_both(logs, folder ?: "/var/log") && !folder)
		list_both(logs, "/proc/1/root/var/log");
	return logs;
}

void kubelet_logs_destroy(struct kubelet_logs *logs)
{
	if (logs)
		VEC_FREE(&logs->entries);
	free(logs);
}

// The entries of containers come first, because they have the most names.
struct pod_names kubelet_logs_find(const struct kubelet_logs *logs, const struct cgroup_names *ids)
{
	VEC_FOREACH(entry, &logs->entries)
		if (entry->names.container[0] ? text_starts_with(ids->container, entry->id)
					      : text_equals(ids->pod, entry->id))
			return entry->names;
	return (struct pod_names){0};
}

struct pod_names kubelet_names_of(const struct cgroup_names *ids)
{
	if (!ids->pod[0])
		return (struct pod_names){0};
	CLEANUP(kubelet_logs_destroy) struct kubelet_logs *logs = kubelet_logs_read(NULL);
	return kubelet_logs_find(logs, ids);
}

const struct pod_names *kubelet_logs_entry(const struct kubelet_logs *logs, size_t index)
{
	return index < logs->entries.count ? &logs->entries.items[index].names : NULL;
}

// Removes a last part of these characters, with the dash before it.
static bool cut_part(char *name, const char *characters, size_t shortest, size_t longest)
{
	char *dash = strrchr(name, '-');
	size_t length = dash ? strspn(dash + 1, characters) : 0;
	if (!dash || dash == name || dash[1 + length] || length < shortest || length > longest)
		return false;
	*dash = '\0';
	return true;
}

char *kubelet_workload_of(const char *pod_name, const char *node)
{
	char *name = xstrdup(pod_name);
	size_t length = strlen(name);
	CLEANUP(free) char *of_static_pod = xasprintf("-%s", node);
	if (cut_part(name, RANDOM_CHARACTERS, RANDOM_LENGTH, RANDOM_LENGTH)) {
		// A CronJob names its Jobs after their minutes since 1970.
		if (!cut_part(name, HASH_CHARACTERS, 6, 10))
			cut_part(name, DIGITS, 8, 10);
	} else if (length > strlen(of_static_pod) && text_ends_with(name, of_static_pod)) {
		name[length - strlen(of_static_pod)] = '\0';
	} else if (length == LONGEST_GENERATED_NAME &&
		   strspn(name + length - RANDOM_LENGTH, RANDOM_CHARACTERS) == RANDOM_LENGTH) {
		name[length - RANDOM_LENGTH] = '\0';
		if (!cut_part(name, HASH_CHARACTERS, 1, 10))
			cut_part(name, DIGITS, 1, 10);
	} else {
		cut_part(name, DIGITS, 1, 5); // the ordinal in a StatefulSet
	}
	return name;
}
