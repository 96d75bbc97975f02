#include "record/levels.h"

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/hotspot/objects/reader.h"
#include "runtime/resident/resident.h"

static const struct level_reader *const readers[] = {
	&resident_reader,
	&objects_reader,
};

struct error *levels_split_events(const char *events, unsigned *ret_levels, char **ret_others)
{
	CLEANUP(free) char *list = xstrdup(events);
	CLEANUP(vec_free) struct string_vec others = {0};
	*ret_levels = 0;
	for (char *rest = list, *text; (text = strsep(&rest, ","));) {
		CLEANUP(free) char *name = xstrndup(text, strcspn(text, "@"));
		const struct event_descriptor *event = event_descriptor_parse(name);
		if (event->kind != EVENT_KIND_LEVEL)
			VEC_PUSH(&others, text);
		else if (strchr(text, '@'))
			return error_hint(
				error_usage("'%s' is read once, so it has no interval", name),
				"write `-e %s`", name);
		else if (*ret_levels & LEVEL_BIT(event->id))
			return error_usage("-e names '%s' twice", name);
		else
			*ret_levels |= LEVEL_BIT(event->id);
	}
	*ret_others = others.count ? text_join(others.items, others.count, ",") : NULL;
	return NULL;
}

unsigned levels_of_any_process(unsigned levels)
{
	for (enum event_id id = 0; id < EVENT_ID_COUNT; id++)
		if (event_descriptor(id)->needs & NEEDS_JVM)
			levels &= ~LEVEL_BIT(id);
	return levels;
}

void level_memos_clear(struct level_memos *memos)
{
	_Static_assert(ARRAY_SIZE(readers) <= MAX_LEVEL_READERS, "raise MAX_LEVEL_READERS");
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		if (memos->of_reader[i])
			readers[i]->forget(TAKE(memos->of_reader[i]));
}

struct error *levels_read(const struct level_request *request, struct level_memos *memos,
			  struct profile *profile)
{
	struct error *first = NULL;
	bool answered = false;
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		struct level_request part = *request;
		part.events &= readers[i]->events;
		part.memo = memos ? &memos->of_reader[i] : NULL;
		if (!part.events)
			continue;
		struct error *err = readers[i]->read(&part, profile);
		answered |= !err;
		if (first)
			profile_warn_of(profile, err);
		else
			first = err;
	}
	if (!answered)
		return first;
	profile_warn_of(profile, first);
	return NULL;
}
