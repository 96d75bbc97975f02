// Declares the sources of the events that -e can record. Each source is a file that defines a
// `struct event_source`, and a row in trigger.c. The capture calls them on its thread.
#pragma once

#include "capture/events/list.h"
#include "capture/kernel/perf_event.h"
#include "capture/kernel/programs.h"
#include "capture/kernel/relay.h"
#include "capture/kernel/sampler.h"
#include "capture/process/process.h"
#include "profile/model/state.h"

struct event_source;

// One event of a recording.
struct trigger {
	const struct event_source *source;
	const struct event_descriptor *descriptor;
	struct event event; // its name is owned
	uint32_t index;	    // among the triggers and in the profile; BPF gets it as the cookie
	bool has_interval;  // from the command line
	bool is_held;	    // its samples wait for the end; see capture/held.h
	int config_fd;	    // of the map that tells its program about each process, if it has one
	uint64_t frequency; // -F, for a counter: it replaces the period
	uint32_t needs;	    // enum kernel_feature
	VEC(struct bpf_link *) links;
	struct sampler *sampler; // of a clock or a counter; else NULL
	struct relay_vec relays;
	void *state; // private to the source; free() releases it
};

DEFINE_VEC(trigger_vec, struct trigger)

// Every function is optional.
struct event_source {
	// These two functions are for a source whose events have no descriptors of their own. If
	// `name` is one of its events, `recognise` fills `event` except for the name, with the
	// default interval as the period, and may set `*canonical_name`.
	bool (*recognise)(const char *name, struct event *event, const char **canonical_name);
	void (*list)(struct event_listing_vec *listings);
	// This runs before the programs load, and picks the event's programs and settings.
	struct error *(*choose)(struct trigger *trigger, const struct trigger_vec *all,
				struct programs *programs);
	// This runs just before the recording starts.
	struct error *(*attach)(struct trigger *trigger, struct programs *programs);
	// This runs for each process at the start, and again whenever a process has mapped code or
	// its runtime has started. After the start an error is only a warning.
	struct error *(*visit)(struct trigger *trigger, struct programs *programs,
			       struct processes *all, struct process *process);
	// This runs after the first visits and at the end, and returns why the event has found
	// nothing to probe. If the targets may still change, that is only a warning at the end. A
	// usage error always stops the recording.
	struct error *(*check)(const struct trigger *trigger);
	// Detaches what is not among the trigger's links.
	void (*release)(struct trigger *trigger);
};

// Returns whether the trigger's samples are made from the threads' time by the accounting.
static inline bool trigger_is_timed(const struct trigger *trigger)
{
	return trigger->descriptor->kind == EVENT_KIND_TIMED;
}

// Makes the triggers from -e, -i and -F.
MUST_CHECK struct error *triggers_parse(const struct capture_options *options,
					struct trigger_vec *triggers);
// Refuses an event that needs one of the features in `lacks`.
MUST_CHECK struct error *triggers_check_needs(const struct trigger_vec *triggers, uint32_t lacks);
// Returns the first trigger whose event has this trait (enum event_trait), or NULL.
const struct trigger *triggers_find_with(const struct trigger_vec *triggers, unsigned trait);
// Detaches and frees the triggers.
void triggers_clear(struct trigger_vec *triggers);
#define cleanup_triggers_clear triggers_clear

// A source calls this to run the sampling program on a perf event of every CPU.
MUST_CHECK struct error *trigger_attach_perf(struct trigger *trigger, struct programs *programs,
					     const struct perf_event_attr *attr);

extern const struct event_source cpu_source, waits_source, wall_source, runtime_probe_source;
extern const struct event_source native_memory_source;
extern const struct event_source counter_source, kprobe_source, user_probe_source,
	tracepoint_source;
