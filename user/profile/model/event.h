// Describes each event that Smolder knows, in one table: its unit, what recording it needs, and the
// traits that decide how it is recorded and shown. Code asks a descriptor instead of comparing an
// event's name, so a new event is a new row. The table is constant, and any thread may read it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum unit {
	UNIT_EVENTS,
	UNIT_NANOSECONDS,
	UNIT_BYTES
};

// An event as one profile holds it. An imported event can differ from its descriptor's defaults.
struct event {
	const char *name; // as -e spells it
	enum unit unit;	  // of a sample's weight and of the period
	uint64_t period;  // the sampling interval, or 0 if unknown
	bool weighted;	  // outputs give weights even without --total
};

// The rows of the table. A format that has its own names for events keeps them in an array with
// these indexes. The numbers are never stored.
enum event_id {
	EVENT_GENERIC, // a counter, a probe, or an imported event that has no row
	EVENT_CPU,
	EVENT_WALL,
	EVENT_OFFCPU,
	EVENT_LOCK,
	EVENT_ALLOC,
	EVENT_LIVE,
	EVENT_NATIVEMEM,
	EVENT_EXCEPTIONS,
	EVENT_ITIMER,
	EVENT_CYCLES,	// the hardware counter, with any modifiers
	EVENT_SAMPLES,	// imported from a file that does not say what it sampled
	EVENT_THREADS,	// imported from thread dumps: one sample for each thread
	EVENT_NATIVE,	// imported from Flight Recorder: threads in native methods
	EVENT_CPU_TIME, // imported from Flight Recorder's CPU-time sampler
	EVENT_RSS,
	EVENT_HEAP,
	EVENT_RETAINED,
	EVENT_ID_COUNT
};

enum event_kind {
	EVENT_KIND_SAMPLED, // one sample stands for an interval of time, bytes or occurrences
	EVENT_KIND_TIMED,   // a sample's weight is time that a thread spent in some state
	EVENT_KIND_LEVEL,   // an amount at one moment, which does not add up over time
};

enum event_need {
	NEEDS_BPF = 1 << 0,
	NEEDS_JVM = 1 << 1,
	NEEDS_BREAKPOINTS = 1 << 2,
	NEEDS_FLIGHT_RECORDER = 1 << 3,
	NEEDS_READER = 1 << 4, // a row in record/levels.c
};

enum event_trait {
	// Commands record and query it when no event is named.
	TRAIT_DEFAULT = 1 << 0,
	// Its samples show code that runs on a CPU, so tiers and the JVM's own threads matter.
	TRAIT_ON_CPU = 1 << 1,
	// A timer on CPU time drives it, so a target without samples has hardly run.
	TRAIT_CPU_CLOCK = 1 << 2,
	// It covers all of each thread's time, running or not.
	TRAIT_ALL_TIME = 1 << 3,
	// Its stacks end in a frame of kind FRAME_CLASS.
	TRAIT_ENDS_IN_CLASS = 1 << 4,
	// That frame is the class of the lock that the thread waits for.
	TRAIT_NAMES_LOCK = 1 << 5,
	// It fires inside the constructor of an object of the class that its stacks end in.
	TRAIT_IN_CONSTRUCTOR = 1 << 6,
	// Its name says nothing, so it can be compared with any event that is counted in samples.
	TRAIT_UNNAMED = 1 << 7,
	// It is a level whose counts are numbers of objects. The counts of other levels mean
	// nothing.
	TRAIT_COUNTS_OBJECTS = 1 << 15,
	// A sample counts only if its memory is still in use when the recording ends.
	TRAIT_HELD = 1 << 8,
	// With --leak, it behaves as with TRAIT_HELD.
	TRAIT_HELD_ON_REQUEST = 1 << 9,
};

struct event_descriptor {
	enum event_id id;
	const char *name;	    // "" for EVENT_GENERIC
	const char *const *aliases; // other spellings for -e, up to a NULL; or NULL
	const char *summary;	    // its line in `smolder list`, or NULL if it has none
	const char *heading;	    // of a level: the title of its table
	enum unit unit;
	enum event_kind kind;
	bool weighted;
	uint64_t default_interval; // in its unit, or 0 if its source decides
	unsigned needs;		   // enum event_need
	unsigned traits;	   // enum event_trait
	unsigned states;	   // of a timed event: a bit for each enum thread_state it covers
	// The event that takes its place in a profile that lacks it, or EVENT_GENERIC for none.
	enum event_id stand_in;
};

const struct event_descriptor *event_descriptor(enum event_id id);

// The lookups below search the table, so keep the result instead of calling them for each sample.
// They never return NULL: whatever has no row gets the descriptor of EVENT_GENERIC.

// Finds the row by name and unit, so an imported count that happens to be named "lock" is generic.
const struct event_descriptor *event_describe(const struct event *event);
// Finds the row by the name that profiles hold.
const struct event_descriptor *event_descriptor_named(const char *name);
// Finds the row by a name or an alias, as a user may type it after -e.
const struct event_descriptor *event_descriptor_parse(const char *spelling);
// Finds the first row that has all of these traits.
const struct event_descriptor *event_descriptor_with(unsigned traits);

// Returns an event with the row's name, unit and weighting, and with its default interval as the
// period.
struct event event_from_descriptor(const struct event_descriptor *descriptor);

// Whether the event has all of these traits.
static inline bool event_has(const struct event *event, unsigned traits)
{
	return (event_describe(event)->traits & traits) == traits;
}

static inline bool event_is_level(const struct event *event)
{
	return event->unit == UNIT_BYTES && event_describe(event)->kind == EVENT_KIND_LEVEL;
}

// Whether the event's weights are time that threads spent. That holds for the timed rows, and for
// imported events of the same shape. It is cheap enough to ask for each sample.
static inline bool event_holds_waits(const struct event *event)
{
	return event->weighted && event->unit == UNIT_NANOSECONDS;
}
