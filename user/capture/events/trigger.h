// The things that -e can record. Each kind is a file that defines a `struct event_source`, and a
// row in event.c.
#pragma once

#include "capture/events/list.h"
#include "capture/kernel/perf_event.h"
#include "capture/kernel/programs.h"
#include "capture/process/process.h"
#include "profile/model/state.h"

struct event_source;

// One event of a recording.
struct trigger {
	const struct event_source *source;
	struct event event; // its name is owned
	uint32_t index;	    // among the triggers and in the profile; BPF gets it as the cookie
	bool has_interval;  // from the command line
	uint64_t frequency; // -F, for a counter: it replaces the period
	VEC(struct bpf_link *) links;
	void *state; // the source's own; free() releases it
};

DEFINE_VEC(trigger_vec, struct trigger)

// All but the first two are optional.
struct event_source {
	// If `name` is one of its events, fills `event` but for the name, with the default interval
	// as its period, and may set `*canonical_name`.
	bool (*recognise)(const char *name, struct event *event, const char **canonical_name);
	void (*list)(struct event_listing_vec *listings);
	// Before the programs load: picks its programs and settings.
	struct error *(*choose)(struct trigger *trigger, const struct trigger_vec *all,
				struct programs *programs);
	// Just before the recording starts.
	struct error *(*attach)(struct trigger *trigger, struct programs *programs);
	// For each target at the start, and later whenever one has mapped code or its JVM has come
	// up. After the start an error is only a warning.
	struct error *(*visit)(struct trigger *trigger, struct programs *programs,
			       struct processes *all, struct process *process);
	// After the first visits, and at the end: why it has found nothing to probe. That is only a
	// warning, at the end, if the targets may yet change; a usage error always counts.
	struct error *(*check)(const struct trigger *trigger);
	// Detaches what is not among the trigger's links.
	void (*release)(struct trigger *trigger);
	// For an event that is made of the threads' time: whether time in this state belongs to it.
	bool (*covers)(enum thread_state state);
	// Its stacks end in the class of the object that a thread waits for.
	bool names_lock;
	// It fires inside the constructor of the object that its stacks end in.
	bool in_constructor;
};

// From -e, -i and -F.
MUST_CHECK struct error *triggers_parse(const struct capture_options *options,
					struct trigger_vec *triggers);
// Detaches them.
void triggers_clear(struct trigger_vec *triggers);
#define cleanup_triggers_clear triggers_clear

// For sources: runs the sampling program on a perf event of every CPU.
MUST_CHECK struct error *trigger_attach_perf(struct trigger *trigger, struct programs *programs,
					     const struct perf_event_attr *attr);
// For sources that are made of waits: their `choose`.
MUST_CHECK struct error *scheduler_choose(struct trigger *trigger, const struct trigger_vec *all,
					  struct programs *programs);

#define DEFAULT_INTERVAL_NS 10000000

extern const struct event_source cpu_source, offcpu_source, wall_source, counter_source;
extern const struct event_source lock_source, alloc_source, exceptions_source, itimer_source;
extern const struct event_source kprobe_source, user_probe_source, tracepoint_source;
