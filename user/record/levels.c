#include "record/levels.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "runtime/hotspot/objects/reader.h"
#include "runtime/resident/resident.h"

static const struct level_reader *const readers[] = {
	&resident_reader,
	&objects_reader,
};

static struct error *add_to_plan(struct level_plan *plan, const struct event_descriptor *event,
				 const char *interval, bool allows_intervals)
{
	if (plan->levels & LEVEL_BIT(event->id))
		return error_usage("-e names '%s' twice", event->name);
	plan->levels |= LEVEL_BIT(event->id);
	if (!interval)
		return NULL;
	if (!allows_intervals)
		return error_hint(
			error_usage("'%s' is read once, so it has no interval", event->name),
			"write `-e %s`; `smolder agent` reads it repeatedly", event->name);
	struct error *err = duration_parse(interval, NS_PER_S, &plan->intervals_ns[event->id]);
	return err ? error_wrap(err, "bad interval for '%s'", event->name) : NULL;
}

struct error *levels_split_events(const char *events, bool allows_intervals,
				  struct level_plan *ret_plan, char **ret_others)
{
	CLEANUP(free) char *list = xstrdup(events);
	CLEANUP(vec_free) struct string_vec others = {0};
	*ret_plan = (struct level_plan){0};
	for (char *rest = list, *text; (text = strsep(&rest, ","));) {
		const char *at = strchr(text, '@');
		CLEANUP(free) char *name = xstrndup(text, strcspn(text, "@"));
		const struct event_descriptor *event = event_descriptor_parse(name);
		struct error *err = NULL;
		if (event->kind == EVENT_KIND_LEVEL)
			err = add_to_plan(ret_plan, event, at ? at + 1 : NULL, allows_intervals);
		else
			VEC_PUSH(&others, text);
		if (err)
			return err;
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
