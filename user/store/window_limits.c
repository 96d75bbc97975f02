#include "store/window_limits.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"

#define SERVICE_MEMORY_NS (3600 * NS_PER_S)

// The profile's own copy of as many whole characters as fit.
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

struct verdict {
	bool is_known, is_renamed;
	uint32_t labels;
};

static struct verdict judge(struct service_limit *limit, struct profile *window, uint32_t labels,
			    uint64_t now_ns)
{
	const char *whole = profile_label(window, labels, LABEL_SERVICE);
	if (!whole || text_equals(whole, SERVICE_OTHER))
		return (struct verdict){true, false, labels};
	const char *name = cut_text(window, whole, MAX_SERVICE_BYTES);
	bool is_admitted = admit(limit, name, now_ns);
	if (!is_admitted || name != whole)
		labels = profile_set_label(window, labels, LABEL_SERVICE,
					   is_admitted ? name : SERVICE_OTHER);
	return (struct verdict){true, !is_admitted, labels};
}

void service_limit_apply(struct service_limit *limit, struct profile *window, uint64_t now_ns)
{
	forget_old_services(limit, now_ns);
	uint64_t renamed_before = limit->renamed;
	CLEANUP(vec_free) VEC(struct verdict) verdicts = {0}; // by label set
	VEC_EXTEND(&verdicts, intern_count(&window->label_sets));
	VEC_FOREACH(sample, &window->samples) {
		struct verdict *verdict = &verdicts.items[sample->labels];
		if (!verdict->is_known)
			*verdict = judge(limit, window, sample->labels, now_ns);
		sample->labels = verdict->labels;
		limit->renamed += verdict->is_renamed ? sample->count : 0;
	}
	if (limit->renamed != renamed_before)
		profile_warn(window,
			     "there are more than %d services, so the rest share the name %s",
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
	limit_warnings(window);
}
