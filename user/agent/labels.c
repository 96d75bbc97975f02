#include "agent/labels.h"

#include "agent/service_name.h"
#include "base/alloc.h"
#include "base/text.h"
#include "profile/model/relabel.h"
#include "profile/model/spelling.h"
#include "profile/model/state.h"
#include "store/store.h"

#include <ctype.h>
#include <sys/utsname.h>

#define MAX_VALUE_BYTES 255
#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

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
		return error_hint(
			error_usage(
				"the label '%s' is reserved, because Smolder sets it on samples",
				key),
			"choose another key; of Smolder's own labels, --label can replace host and "
			"service");
	return NULL;
}

// A label that is already in the set is kept, so --label takes precedence.
static uint32_t add_label(struct profile *profile, uint32_t labels, const char *key,
			  const char *value)
{
	if (!value || profile_label(profile, labels, key))
		return labels;
	CLEANUP(free) char *cut = xstrndup(value, MAX_VALUE_BYTES);
	return profile_set_label(profile, labels, key, cut);
}

static uint32_t add_pod_names(struct profile *profile, uint32_t labels,
			      const struct pod_names *names)
{
	labels = add_label(profile, labels, LABEL_NAMESPACE, names->namespace);
	labels = add_label(profile, labels, LABEL_POD_NAME, names->pod);
	return add_label(profile, labels, LABEL_CONTAINER_NAME, names->container);
}

uint32_t labels_of_process(void *context, const struct process_facts *facts,
			   struct profile *profile)
{
	const struct label_options *options = context;
	uint32_t labels = facts->labels;
	VEC_FOREACH(assignment, &options->assignments) {
		CLEANUP(free) char *key = xstrndup(*assignment, strcspn(*assignment, "="));
		labels = profile_set_label(profile, labels, key, *assignment + strlen(key) + 1);
	}
	struct utsname system = {0};
	uname(&system);
	labels = add_label(profile, labels, LABEL_HOST, system.nodename);

	CLEANUP(environment_clear)
	struct environment environment = environment_read(facts->living_pid);
	struct service_clues clues = {facts, cgroup_names_of(facts->living_pid),
				      .environment = environment,
				      .host = profile_label(profile, labels, LABEL_HOST) ?: ""};
	clues.kubernetes = kubelet_names_of(&clues.cgroups);
	CLEANUP(free) char *service = service_name_find(options->service_from, &clues);
	CLEANUP(free) char *version = service_version_find(&clues);
	labels = add_label(profile, labels, LABEL_SERVICE, service);
	labels = add_label(profile, labels, LABEL_VERSION, version);
	labels = add_label(profile, labels, LABEL_CONTAINER, clues.cgroups.container);
	labels = add_label(profile, labels, LABEL_POD, clues.cgroups.pod);
	return add_pod_names(profile, labels, &clues.kubernetes);
}

struct completion {
	struct kubelet_logs *logs; // read when first needed
	const struct kubelet_logs *earlier;
};

static uint32_t complete_labels(void *context, struct profile *window, uint32_t labels)
{
	struct completion *completion = context;
	const char *container = profile_label(window, labels, LABEL_CONTAINER);
	if (!container || !profile_label(window, labels, LABEL_POD) ||
	    profile_label(window, labels, LABEL_CONTAINER_NAME))
		return labels;
	struct cgroup_names ids = {0};
	snprintf(ids.container, sizeof(ids.container), "%s", container);
	completion->logs = completion->logs ?: kubelet_logs_read(NULL);
	struct pod_names names = kubelet_logs_find(completion->logs, &ids);
	// The links of a pod that was deleted in this window have gone.
	if (!names.container[0] && completion->earlier)
		names = kubelet_logs_find(completion->earlier, &ids);
	return add_pod_names(window, labels, &names);
}

void labels_complete_pods(struct profile *window, struct kubelet_logs **latest)
{
	struct completion completion = {.earlier = *latest};
	profile_relabel(window, complete_labels, &completion);
	kubelet_logs_destroy(*latest);
	*latest = completion.logs;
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
