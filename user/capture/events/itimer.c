// The name and interval of -e itimer. It uses no BPF, so record/itimer.c records it, not a capture.

#include "base/text.h"
#include "capture/events/trigger.h"

static bool recognise(const char *name, struct event *event, UNUSED const char **canonical_name)
{
	*event = (struct event){.unit = UNIT_NANOSECONDS, .period = DEFAULT_INTERVAL_NS};
	return text_equals(name, "itimer");
}

static void list(struct event_listing_vec *listings)
{
	VEC_PUSH(listings,
		 {"itimer",
		  "Java code on a CPU, without root or BPF (attaches, and runs Flight Recorder)"});
}

static struct error *choose(UNUSED struct trigger *trigger, UNUSED const struct trigger_vec *all,
			    UNUSED struct programs *programs)
{
	return error_hint(error_usage("itimer works only by itself, and only in `smolder record`"),
			  "-e cpu measures the same and more");
}

const struct event_source itimer_source = {
	.recognise = recognise,
	.list = list,
	.choose = choose,
};
