#include "cli/memory_flags.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"

const struct option_group memory_option_group = {
	"Memory",
	(const struct option_spec[]){
		{"live", 0, NULL,
		 "record the event live: which code allocated the Java objects\n"
		 "that are still alive at the end. It sets the same\n"
		 "breakpoints as alloc, and makes each collection longer",
		 FILLS_FLAG(struct memory_flags, live)},
		{"nativemem", 0, NULL,
		 "record the event nativemem: which code calls malloc and\n"
		 "mmap. It sets breakpoints that slow down every malloc and\n"
		 "free, whatever the interval",
		 FILLS_FLAG(struct memory_flags, nativemem)},
		{"leak", 0, NULL, "with nativemem, keep only the memory that was not freed",
		 FILLS_FLAG(struct memory_flags, leak)},
		{0},
	},
};

// async-profiler's --nativemem takes an interval. A bare number must not be taken for a pid.
static struct error *take_interval(struct string_vec *operands, const char **ret)
{
	uint64_t bytes;
	const char *first = operands->count ? operands->items[0] : "";
	if (error_discard(size_parse(first, &bytes)))
		return NULL;
	if (!first[strspn(first, "0123456789")])
		return operands->count == 1
			       ? NULL
			       : error_hint(
					 error_usage("%s after --nativemem can be an interval or a "
						     "pid",
						     first),
					 "write `-e nativemem@%s` for an interval, or join the "
					 "pids "
					 "with commas",
					 first);
	*ret = first;
	memmove(operands->items, operands->items + 1, --operands->count * sizeof(*operands->items));
	return NULL;
}

// `interval` may be NULL.
static void append_event(struct memory_flags *flags, const char *name, const char *interval)
{
	CLEANUP(free) char *before = flags->events;
	flags->events = xasprintf("%s%s%s%s%s", before ?: "", before ? "," : "", name,
				  interval ? "@" : "", interval ?: "");
}

struct error *memory_flags_apply(struct memory_flags *flags, struct string_vec *operands,
				 struct capture_options *options)
{
	options->leak = flags->leak;
	const char *native_interval = NULL;
	struct error *err = flags->nativemem ? take_interval(operands, &native_interval) : NULL;
	if (err || (!flags->live && !flags->nativemem))
		return err;
	const struct event_descriptor *live = event_descriptor(EVENT_LIVE);
	const struct event_descriptor *native = event_descriptor(EVENT_NATIVEMEM);
	bool adds_live = flags->live, adds_native = flags->nativemem;
	CLEANUP(free) char *list = options->events ? xstrdup(options->events) : NULL;
	for (char *rest = list, *text; (text = strsep(&rest, ","));) {
		const char *name = strsep(&text, "@");
		const struct event_descriptor *event = event_descriptor_parse(name);
		// To async-profiler, `-e alloc --live` is one event.
		if (event == live || (flags->live && event->id == EVENT_ALLOC)) {
			name = live->name;
			adds_live = false;
		}
		adds_native &= event != native;
		append_event(flags, name, event == native ? text ?: native_interval : text);
	}
	if (adds_live)
		append_event(flags, live->name, NULL);
	if (adds_native)
		append_event(flags, native->name, native_interval);
	options->events = flags->events;
	return NULL;
}
