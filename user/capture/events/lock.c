// Time blocked on monitors and on java.util.concurrent locks.

#include "base/text.h"
#include "capture/events/trigger.h"

static bool recognise(const char *name, struct event *event, UNUSED const char **canonical_name)
{
	*event = (struct event){
		.unit = UNIT_NANOSECONDS, .period = DEFAULT_INTERVAL_NS, .weighted = true};
	return text_equals(name, "lock");
}

static void list(struct event_listing_vec *listings)
{
	VEC_PUSH(listings,
		 {"lock", "time blocked on Java locks, by the lock's class", .needs_jvm = true});
}

static bool covers(enum thread_state state)
{
	return state == STATE_MONITOR || state == STATE_PARK;
}

const struct event_source lock_source = {
	.recognise = recognise,
	.list = list,
	.choose = scheduler_choose,
	.covers = covers,
	.names_lock = true,
};
