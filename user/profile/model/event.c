#include "profile/model/event.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/model/state.h"

#define TIME_INTERVAL_NS (10 * NS_PER_MS)
#define ALL_STATES ((1u << STATE_COUNT) - 1)
#define ALIASES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct event_descriptor descriptors[EVENT_ID_COUNT] = {
	{
		.id = EVENT_GENERIC,
		.name = "",
		.needs = NEEDS_BPF,
	},
	{
		.id = EVENT_CPU,
		.name = "cpu",
		.aliases = ALIASES("cpu-clock", "task-clock", "ctimer"),
		.summary = "time on a CPU (the default)",
		.unit = UNIT_NANOSECONDS,
		.default_interval = TIME_INTERVAL_NS,
		.needs = NEEDS_BPF,
		.traits = TRAIT_DEFAULT | TRAIT_ON_CPU | TRAIT_CPU_CLOCK,
	},
	{
		.id = EVENT_WALL,
		.name = "wall",
		.summary = "all of each thread's time, by state: why is it slow?",
		.unit = UNIT_NANOSECONDS,
		.kind = EVENT_KIND_TIMED,
		.weighted = true,
		.default_interval = TIME_INTERVAL_NS,
		.needs = NEEDS_BPF,
		.traits = TRAIT_ALL_TIME,
		.states = ALL_STATES,
		.stand_in = EVENT_OFFCPU,
	},
	{
		.id = EVENT_OFFCPU,
		.name = "offcpu",
		.aliases = ALIASES("off-cpu"),
		.summary = "time blocked, or waiting for a CPU",
		.unit = UNIT_NANOSECONDS,
		.kind = EVENT_KIND_TIMED,
		.weighted = true,
		.default_interval = TIME_INTERVAL_NS,
		.needs = NEEDS_BPF,
		.states = ALL_STATES & ~(1u << STATE_RUNNING),
	},
	{
		.id = EVENT_LOCK,
		.name = "lock",
		.summary = "time blocked on Java locks, by the lock's class",
		.unit = UNIT_NANOSECONDS,
		.kind = EVENT_KIND_TIMED,
		.weighted = true,
		.default_interval = TIME_INTERVAL_NS,
		.needs = NEEDS_BPF | NEEDS_JVM,
		.traits = TRAIT_ENDS_IN_CLASS | TRAIT_NAMES_LOCK,
		.states = 1u << STATE_MONITOR | 1u << STATE_PARK,
	},
	{
		.id = EVENT_ALLOC,
		.name = "alloc",
		.summary = "bytes allocated on the Java heap, by class (sets breakpoints)",
		.unit = UNIT_BYTES,
		.weighted = true,
		.default_interval = 512 << 10,
		.needs = NEEDS_BPF | NEEDS_JVM | NEEDS_BREAKPOINTS,
		.traits = TRAIT_ENDS_IN_CLASS,
	},
	{
		.id = EVENT_LIVE,
		.name = "live",
		.summary = "who allocated the Java objects that are still alive (sets breakpoints)",
		.unit = UNIT_BYTES,
		.weighted = true,
		.default_interval = 512 << 10,
		.needs = NEEDS_BPF | NEEDS_JVM | NEEDS_BREAKPOINTS,
		.traits = TRAIT_ENDS_IN_CLASS | TRAIT_HELD,
	},
	{
		.id = EVENT_NATIVEMEM,
		.name = "nativemem",
		.summary = "bytes from malloc and mmap; with --leak, those not freed (sets "
			   "breakpoints)",
		.unit = UNIT_BYTES,
		.weighted = true,
		.default_interval = 32 << 10,
		.needs = NEEDS_BPF | NEEDS_BREAKPOINTS,
		.traits = TRAIT_HELD_ON_REQUEST,
	},
	{
		.id = EVENT_EXCEPTIONS,
		.name = "exceptions",
		.aliases = ALIASES("exception"),
		.summary = "Java exceptions created, by class (sets a breakpoint)",
		.default_interval = 1,
		.needs = NEEDS_BPF | NEEDS_JVM | NEEDS_BREAKPOINTS,
		.traits = TRAIT_ENDS_IN_CLASS | TRAIT_IN_CONSTRUCTOR,
	},
	{
		.id = EVENT_ITIMER,
		.name = "itimer",
		.summary = "Java code on a CPU, without root or BPF (attaches, and runs Flight "
			   "Recorder)",
		.unit = UNIT_NANOSECONDS,
		.default_interval = TIME_INTERVAL_NS,
		.needs = NEEDS_JVM | NEEDS_FLIGHT_RECORDER,
		.traits = TRAIT_ON_CPU,
		.stand_in = EVENT_CPU,
	},
	{
		.id = EVENT_CYCLES,
		.name = "cycles",
		.needs = NEEDS_BPF,
		.traits = TRAIT_ON_CPU,
	},
	{
		.id = EVENT_SAMPLES,
		.name = "samples",
		.traits = TRAIT_ON_CPU | TRAIT_UNNAMED,
	},
	{
		.id = EVENT_THREADS,
		.name = "threads",
	},
	{
		.id = EVENT_NATIVE,
		.name = "native",
		.unit = UNIT_NANOSECONDS,
	},
	{
		.id = EVENT_CPU_TIME,
		.name = "cpu:time",
		.unit = UNIT_NANOSECONDS,
		.traits = TRAIT_ON_CPU,
	},
	{
		.id = EVENT_RSS,
		.name = "rss",
		.summary = "resident memory, by kind",
		.heading = "Resident memory",
		.unit = UNIT_BYTES,
		.kind = EVENT_KIND_LEVEL,
		.weighted = true,
		.needs = NEEDS_READER,
	},
	{
		.id = EVENT_HEAP,
		.name = "heap",
		.summary = "bytes and objects on the Java heap, by class",
		.heading = "Classes on the heap, with garbage",
		.unit = UNIT_BYTES,
		.kind = EVENT_KIND_LEVEL,
		.weighted = true,
		.needs = NEEDS_READER | NEEDS_JVM,
		.traits = TRAIT_ENDS_IN_CLASS | TRAIT_COUNTS_OBJECTS,
	},
	{
		.id = EVENT_RETAINED,
		.name = "retained",
		.summary = "what keeps the Java heap alive, from its roots",
		.heading = "What keeps the heap alive",
		.traits = TRAIT_COUNTS_OBJECTS,
		.unit = UNIT_BYTES,
		.kind = EVENT_KIND_LEVEL,
		.weighted = true,
		.needs = NEEDS_READER | NEEDS_JVM,
	},
};

const struct event_descriptor *event_descriptor(enum event_id id)
{
	return &descriptors[id];
}

const struct event_descriptor *event_descriptor_named(const char *name)
{
	for (enum event_id id = 0; id < EVENT_ID_COUNT; id++)
		if (text_equals(name, descriptors[id].name))
			return &descriptors[id];
	// perf appends modifiers and variants to the counter's name, as in cycles:u and cycles-ct.
	bool counts_cycles = text_starts_with(name, descriptors[EVENT_CYCLES].name);
	return &descriptors[counts_cycles ? EVENT_CYCLES : EVENT_GENERIC];
}

const struct event_descriptor *event_describe(const struct event *event)
{
	const struct event_descriptor *named = event_descriptor_named(event->name);
	return named->unit == event->unit ? named : &descriptors[EVENT_GENERIC];
}

const struct event_descriptor *event_descriptor_parse(const char *spelling)
{
	for (enum event_id id = 0; id < EVENT_ID_COUNT; id++)
		if (descriptors[id].aliases && text_matches_any(spelling, descriptors[id].aliases))
			return &descriptors[id];
	return event_descriptor_named(spelling);
}

const struct event_descriptor *event_descriptor_with(unsigned traits)
{
	for (enum event_id id = 0; id < EVENT_ID_COUNT; id++)
		if ((descriptors[id].traits & traits) == traits)
			return &descriptors[id];
	return &descriptors[EVENT_GENERIC];
}

struct event event_from_descriptor(const struct event_descriptor *descriptor)
{
	return (struct event){
		.name = descriptor->name,
		.unit = descriptor->unit,
		.period = descriptor->default_interval,
		.weighted = descriptor->weighted,
	};
}
