#include "store/window_limits.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "profile/model/level_mean.h"
#include "profile/model/relabel.h"
#include "store/kept_requests.h"

#define SERVICE_MEMORY_NS (3600 * NS_PER_S)

// Cuts the text to as many whole characters as fit. The profile owns a cut text.
static const char *cut_text(struct profile *profile, const char *text, size_t max_bytes)
{
	if (strnlen(text, max_bytes + 1) <= max_bytes)
		return text;
	while ((text[max_bytes] & 0xc0) == 0x80)
		max_bytes--;
	return profile_string(profile, profile_add_bytes(profile, text, max_bytes));
}

static void forget_old_services(struct service_limit *limit, uint64_t now_ns)
{
	CLEANUP(vec_free) struct u64_vec old = {0};
	MAP_FOREACH(entry, &limit->last_seen_ns)
		if (now_ns - entry->value.number > SERVICE_MEMORY_NS)
			VEC_PUSH(&old, entry->key);
	VEC_FOREACH(hash, &old)
		map_remove(&limit->last_seen_ns, *hash);
}

static bool admit(struct service_limit *limit, const char *name, uint64_t now_ns)
{
	uint64_t hash = hash_bytes(name, strlen(name));
	if (limit->last_seen_ns.count >= MAX_SERVICES && !map_find(&limit->last_seen_ns, hash))
		return false;
	map_insert(&limit->last_seen_ns, hash)->number = now_ns;
	return true;
}

struct admission {
	struct service_limit *limit;
	uint64_t now_ns;
	bool has_renamed;
};

static uint32_t limit_service(void *context, struct profile *window, uint32_t labels)
{
	struct admission *admission = context;
	const char *whole = profile_label(window, labels, LABEL_SERVICE);
	if (!whole || text_equals(whole, SERVICE_OTHER))
		return labels;
	const char *name = cut_text(window, whole, MAX_SERVICE_BYTES);
	if (!admit(admission->limit, name, admission->now_ns)) {
		name = SERVICE_OTHER;
		admission->has_renamed = true;
	}
	return name == whole ? labels : profile_set_label(window, labels, LABEL_SERVICE, name);
}

void service_limit_apply(struct service_limit *limit, struct profile *window, uint64_t now_ns)
{
	forget_old_services(limit, now_ns);
	struct admission admission = {limit, now_ns};
	profile_relabel(window, limit_service, &admission);
	if (!admission.has_renamed)
		return;
	VEC_FOREACH(sample, &window->samples)
		if (text_equals(profile_label(window, sample->labels, LABEL_SERVICE) ?: "",
				SERVICE_OTHER))
			limit->renamed += sample->count;
	profile_warn(window, "there are more than %d services, so the rest share the name %s",
		     MAX_SERVICES, SERVICE_OTHER);
}

void service_limit_clear(struct service_limit *limit)
{
	map_clear(&limit->last_seen_ns);
}

static void limit_warnings(struct profile *window)
{
	if (window->warnings.count > MAX_WINDOW_WARNINGS) {
		window->warnings.count = MAX_WINDOW_WARNINGS - 1;
		profile_warn(window,
			     "a window had more than %d warnings, and the rest are left out",
			     MAX_WINDOW_WARNINGS);
	}
	VEC_FOREACH(warning, &window->warnings)
		*warning = cut_text(window, *warning, MAX_WARNING_BYTES);
}

void window_apply_limits(struct profile *window)
{
	CLEANUP(service_limit_clear) struct service_limit services = {0};
	service_limit_apply(&services, window, 0);
	window_keep_requests(window, (struct kept_limits){MAX_WINDOW_REQUESTS / 2,
							  MAX_WINDOW_REQUESTS, MAX_WINDOW_PAUSES});
	limit_warnings(window);
	// A level counts for as long as its window lasts.
	if (profile_has_levels(window) && window->end_ns <= window->start_ns)
		window->end_ns = window->start_ns + NS_PER_S;
}
