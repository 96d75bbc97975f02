#include "format/jfr/omissions.h"

#include "base/alloc.h"
#include "base/units.h"

enum {
	MAX_TYPES = 100,
	MAX_NAME_LENGTH = 200
};

struct unread {
	const char *type;
	uint64_t count;
};

void jfr_omissions_clear(struct jfr_omissions *omissions)
{
	intern_clear(&omissions->types);
	VEC_FREE(&omissions->counts);
}

void jfr_omissions_add_chunk(struct jfr_omissions *omissions, struct jfr_chunk *chunk)
{
	VEC_FOREACH(type, &chunk->types) {
		if (!type->unread_count)
			continue;
		size_t length = strnlen(type->name, MAX_NAME_LENGTH);
		if (intern_count(&omissions->types) < MAX_TYPES)
			intern_add(&omissions->types, type->name, length);
		VEC_EXTEND(&omissions->counts, intern_count(&omissions->types));
		uint32_t id;
		if (intern_find(&omissions->types, type->name, length, &id))
			omissions->counts.items[id] += type->unread_count;
		else
			omissions->other_count += type->unread_count;
		type->unread_count = 0;
	}
}

static int compare_unread(const void *a, const void *b)
{
	const struct unread *first = a, *second = b;
	return COMPARE(second->count, first->count) ?: strcmp(first->type, second->type);
}

static void warn_unread(const struct jfr_omissions *omissions, struct import *import)
{
	CLEANUP(vec_free) VEC(struct unread) list = {0};
	for (uint32_t id = 0; id < omissions->counts.count; id++)
		VEC_PUSH(&list, {intern_data(&omissions->types, id), omissions->counts.items[id]});
	VEC_SORT(&list, compare_unread);
	if (omissions->other_count)
		VEC_PUSH(&list, {"of other types", omissions->other_count});
	if (!list.count)
		return;
	CLEANUP(free) char *text = xstrdup("these events have stacks, but are not read:");
	VEC_FOREACH(unread, &list) {
		CLEANUP(free) char *before = text;
		text = xasprintf("%s%s %s %s", before, unread == list.items ? "" : ",",
				 count_format(unread->count).text, unread->type);
	}
	import->unread = profile_keep_string(import->profile, text);
	profile_warn(import->profile, "%s: %s", import->name, text);
}

void jfr_omissions_warn(const struct jfr_omissions *omissions, struct import *import)
{
	struct profile *profile = import->profile;
	if (omissions->lost_bytes)
		profile_warn(profile,
			     "%s: Flight Recorder dropped %s of events; raise the JVM's "
			     "-XX:FlightRecorderOptions:memorysize",
			     import->name, size_format(omissions->lost_bytes).text);
	if (import->options->is_own_recording)
		return;
	warn_unread(omissions, import);
	if (omissions->allocation_samples)
		profile_warn(
			profile,
			"%s: alloc comes from the TLAB events, so %s jdk.ObjectAllocationSample "
			"events, which describe the same bytes, are not read",
			import->name, count_format(omissions->allocation_samples).text);
	if (omissions->assumed_period_ns)
		profile_warn(profile,
			     "%s does not give its sampling period, so CPU times assume %s; record "
			     "with jdk.ActiveSetting enabled",
			     import->name, duration_format(omissions->assumed_period_ns).text);
}
