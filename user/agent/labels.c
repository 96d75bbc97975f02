#include "agent/labels.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "profile/model/relabel.h"
#include "profile/model/spelling.h"
#include "profile/model/state.h"
#include "runtime/runtime.h"
#include "store/store.h"

#include <ctype.h>
#include <sys/utsname.h>

#define MAX_VALUE_BYTES 255
#define MAX_ENVIRONMENT_BYTES (2 << 20)
#define HEX_DIGITS "0123456789abcdef"
#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

// Runtimes put their own words around it: docker-ID.scope, cri-containerd-ID.scope, plain ID.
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

// podUID, with '_' for '-' under systemd. A static pod's id is 32 digits without dashes.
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

struct error *labels_check(const char *assignment)
{
	static const char *const reserved[] = {LABEL_PID,    LABEL_PROCESS, LABEL_POOL, LABEL_STATE,
					       LABEL_THREAD, LABEL_TID,	    LABEL_IDLE, NULL};
	CLEANUP(free) char *key = xstrndup(assignment, strspn(assignment, KEY_CHARACTERS));
	const char *rest = assignment + strlen(key);
	if (!isalpha((unsigned char)*key) || *rest != '=' || !rest[1])
		return error_hint(error_usage("'%s' is not a label", assignment),
				  "write KEY=VALUE, as in region=eu; a key starts with a letter, "
				  "and goes on with letters, digits, '_', '.' and '-'");
	if (strlen(key) > MAX_VALUE_BYTES || strlen(rest + 1) > MAX_VALUE_BYTES)
		return error_usage("a label's key and value have at most %d bytes",
				   MAX_VALUE_BYTES);
	if (text_matches_any(key, reserved))
		return error_hint(error_usage("the label '%s' describes each sample", key),
				  "choose another key; host and service may be replaced");
	return NULL;
}

// What the providers may look at. The cgroups are read once for all of them.
struct label_sources {
	const struct process_facts *facts;
	struct cgroup_names cgroups;
};

static char *service_from_environment(const struct label_sources *sources)
{
	static const char prefix[] = "OTEL_SERVICE_NAME=";
	CLEANUP(free) char *path = xasprintf("/proc/%d/environ", sources->facts->living_pid);
	CLEANUP(free) char *text = NULL;
	size_t size = 0;
	if (error_discard(file_read(path, MAX_ENVIRONMENT_BYTES, &text, &size)))
		return NULL;
	for (const char *entry = text; entry < text + size; entry += strlen(entry) + 1)
		if (text_starts_with(entry, prefix) && entry[strlen(prefix)])
			return xstrndup(entry + strlen(prefix), MAX_VALUE_BYTES);
	return NULL;
}

static char *service_from_unit(const struct label_sources *sources)
{
	return xstrdup(sources->cgroups.unit);
}

static char *service_from_runtime(const struct label_sources *sources)
{
	return runtime_main_name(sources->facts->pid);
}

static char *service_from_name(const struct label_sources *sources)
{
	return xstrdup(sources->facts->name);
}

static char *host_from_kernel(UNUSED const struct label_sources *sources)
{
	struct utsname system = {0};
	uname(&system);
	return xstrdup(system.nodename);
}

static char *container_from_cgroup(const struct label_sources *sources)
{
	return xstrdup(sources->cgroups.container);
}

static char *pod_from_cgroup(const struct label_sources *sources)
{
	return xstrdup(sources->cgroups.pod);
}

// Of the providers of one key, the first that knows a value gives it.
static const struct label_provider {
	const char *key;
	// The caller frees the value, which is NULL or empty if the provider knows none.
	char *(*find)(const struct label_sources *sources);
} providers[] = {
	{LABEL_SERVICE, service_from_environment},
	{LABEL_SERVICE, service_from_unit},
	{LABEL_SERVICE, service_from_runtime},
	{LABEL_SERVICE, service_from_name},
	{LABEL_HOST, host_from_kernel},
	{LABEL_CONTAINER, container_from_cgroup},
	{LABEL_POD, pod_from_cgroup},
};

uint32_t labels_of_process(void *context, const struct process_facts *facts,
			   struct profile *profile)
{
	CLEANUP(free) char *cgroups = file_try_read("/proc/%d/cgroup", facts->living_pid);
	struct label_sources sources = {facts, cgroup_names_parse(cgroups ?: "")};
	uint32_t labels = facts->labels;
	for (size_t i = 0; i < ARRAY_SIZE(providers); i++) {
		if (profile_label(profile, labels, providers[i].key))
			continue;
		CLEANUP(free) char *value = providers[i].find(&sources);
		labels = profile_set_label(profile, labels, providers[i].key, value);
	}

	const struct string_vec *assignments = context;
	VEC_FOREACH(assignment, assignments) {
		CLEANUP(free) char *key = xstrndup(*assignment, strcspn(*assignment, "="));
		labels = profile_set_label(profile, labels, key, *assignment + strlen(key) + 1);
	}
	return labels;
}

static uint32_t pool_labels(UNUSED void *context, struct profile *window, uint32_t labels)
{
	CLEANUP(free) char *pool = spelling_pool_of(window, labels);
	const char *holder = profile_label(window, labels, LABEL_HOLDER);
	CLEANUP(free) char *holders_pool = holder ? spelling_pool(holder) : NULL;
	labels = profile_set_label(window, labels, LABEL_TID, NULL);
	labels = profile_set_label(window, labels, LABEL_THREAD, NULL);
	labels = profile_set_label(window, labels, LABEL_HOLDER, holders_pool);
	return profile_set_label(window, labels, LABEL_POOL, pool);
}

void labels_pool_threads(struct profile *window)
{
	profile_relabel(window, pool_labels, NULL);
	VEC_FOREACH(sample, &window->samples)
		if (!profile_label(window, sample->labels, LABEL_STATE) &&
		    !event_is_level(&window->events.items[sample->event]))
			sample->labels = profile_set_label(window, sample->labels, LABEL_STATE,
							   state_name(STATE_RUNNING));
}
