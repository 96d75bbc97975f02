// Defines the profile, which is Smolder's one model in memory. The capture, readers and queries
// make profiles, and outputs, stores and the viewer take them. One thread at a time may change a
// profile. Strings, frames, stacks and label sets are interned and named by dense ids, which mean
// nothing in another profile (see profile/model/copy.h). Id 0 is always the empty item.
#pragma once

#include "base/attributes.h"
#include "base/error.h"
#include "base/intern.h"
#include "profile/model/event.h"
#include "profile/model/sample_index.h"

// Stored profiles hold these by name (frame_kind_name), never by number.
enum frame_kind {
	FRAME_NATIVE,
	FRAME_CPP,
	FRAME_KERNEL,
	FRAME_INTERPRETED,
	FRAME_C1,
	FRAME_C2,
	FRAME_INLINED,
	FRAME_JAVA,   // the source does not give the tier
	FRAME_STUB,   // code that the JVM generated for itself
	FRAME_CLASS,  // the class of a lock, an allocation or an exception
	FRAME_MARKER, // no code: [truncated], [lost], a thread, a category
	FRAME_PYTHON, // cart.py:Cart.total
	FRAME_KIND_COUNT
};

// The first four are string ids.
struct frame {
	uint32_t name;	    // Java: java/lang/Thread.run (see profile/model/spelling.h)
	uint32_t signature; // Java: (I)V; C++: the parameter list
	uint32_t file;	    // of the source
	uint32_t library;   // the name of the mapped file
	uint32_t line;	    // or 0
	uint32_t kind;	    // enum frame_kind
};

// A frame by value. Strings may be NULL.
struct frame_text {
	const char *name, *signature, *file, *library;
	uint32_t line;
	enum frame_kind kind;
};

#define MARKER_TRUNCATED "[truncated]"
#define MARKER_BROKEN_PREFIX "[broken: "
#define MARKER_GAP_PREFIX "[gap: "
#define MARKER_PEER_PREFIX "[peer "
#define MARKER_LOST "[lost]"
#define MARKER_WOKEN_BY "[woken by]"
#define MARKER_UNSAMPLED "[unsampled]"
#define MARKER_UNCOUNTED "[uncounted]"
#define MARKER_NO_CARRIER "[waiting for a carrier]"
#define MARKER_UNKNOWN "[unknown]"

struct stack {
	const uint32_t *frames; // root first
	size_t depth;
};

// Both are string ids.
struct label {
	uint32_t key;
	uint32_t value;
};

struct labels {
	const struct label *items; // one per key
	size_t count;
};

#define LABEL_THREAD "thread"
#define LABEL_TID "tid"
#define LABEL_POOL "pool"	// where it is missing, views derive it from the thread's name
#define LABEL_VIRTUAL "virtual" // "true" on a virtual thread, whose tid is then its Java id
#define LABEL_PINNED "pinned"	// "true" while such a thread waits without giving up its carrier
#define LABEL_UNMOUNTED "unmounted" // "true" while it has no carrier
#define LABEL_PROCESS "process"
#define LABEL_PID "pid"
#define LABEL_STATE "state" // see profile/model/state.h
#define LABEL_IDLE "idle"   // "true" on an idle wait
// Whoever sets one of the next two caps the number of its values.
#define LABEL_ENDPOINT "endpoint" // what a request asked for, such as "GET /order/{id}"
#define LABEL_PEER "peer"	  // HOST:PORT of the socket that a wait is on, or its file's path
#define LABEL_HOLDER "holder"	  // the name of the thread that held the lock of a wait
// On a throttled wait: how many CPUs the cgroup may use, such as "0.5".
#define LABEL_CPU_QUOTA "cpu_quota"
// On the agent's samples of rss: the innermost kind (profile/model/memory_kind.h).
#define LABEL_MEMORY_KIND "memory_kind"

// These labels have very many values, so they belong in a sample's context.
#define LABEL_REQUEST "request" // see profile/model/request.h
#define LABEL_TRACE_ID "trace_id"
#define LABEL_SPAN_ID "span_id"
#define LABEL_HOLDER_TID "holder_tid"

struct sample {
	uint64_t time_ns; // Unix time, or 0. A wait starts then and lasts for its weight.
	uint64_t count;
	uint64_t weight; // of all `count` samples together, in the event's unit
	uint32_t event;	 // index into `events`
	uint32_t stack;
	uint32_t labels;
	// A second label set, for labels with many values. They are kept apart so that they do not
	// multiply the ordinary sets, and so that a store can drop them. No key is in both sets.
	uint32_t context;
};
_Static_assert(sizeof(struct sample) == 40, "large profiles consist mostly of samples");

struct loss {
	const char *cause;
	uint64_t count;
};

struct property {
	const char *key;
	const char *value;
};

#define PROPERTY_PROCESS "process" // what was profiled, for a title
#define PROPERTY_JVM "jvm"	   // its name and version
#define PROPERTY_PYTHON "python"   // the version of CPython
#define PROPERTY_HOST "host"
// "true" when a JVM ran without -XX:+DebugNonSafepoints.
#define PROPERTY_APPROXIMATE_LEAVES "approximate_leaves"
// "true" when the levels are averages over the window, and were not read at its end.
#define PROPERTY_AVERAGED "averaged"
// Followed by an event's name: for how many nanoseconds the selection ran while the event was
// recorded. A query of a store sets it, because the profile's span may have gaps.
#define PROPERTY_RUNNING_NS "running ns of "
// "true" when nativemem holds only the memory that was not freed.
#define PROPERTY_LEAK "leak"
// Names the tool whose limit truncated the stacks of an imported profile. Without this property,
// the limit was that of -j.
#define PROPERTY_TRUNCATED_BY "truncated_by"
#define TRUNCATED_BY_FLIGHT_RECORDER "Flight Recorder"
#define TRUNCATED_BY_THREAD_DUMP "thread dump"
#define TRUNCATED_BY_THREAD_INFO "ThreadInfo"

// With these, a profile keeps no times or exact times. Any other resolution is the number of
// nanoseconds to which times are rounded down.
#define RESOLUTION_NONE 0
#define RESOLUTION_EXACT 1

// Read the first group of fields freely, but change only the times directly, and the rest through
// the functions below. Every string in that group lives as long as the profile.
struct profile {
	uint64_t resolution_ns;
	uint64_t start_ns, end_ns; // Unix time of the window, or 0 if unknown
	VEC(struct event) events;
	VEC(struct sample) samples;
	// Each of the next three has a header of its own in this folder.
	VEC(struct request) requests;
	VEC(struct distribution) distributions;
	VEC(struct pause) pauses;
	VEC(struct loss) losses;
	VEC(struct property) properties;
	struct string_vec warnings;

	struct string_vec conflicting_properties; // keys on which merged profiles disagreed
	struct intern strings, frames, stacks, label_sets;
	struct intern warning_texts; // apart from `strings`, so that profile_restart can free them
	struct sample_index sample_index;
	struct intern distribution_keys;      // ids are indexes into `distributions`
	struct u32_vec distributions_by_kind; // how many rows each kind has
};

struct profile *profile_create(uint64_t resolution_ns);
void profile_destroy(struct profile *profile);
DEFINE_CLEANUP(profile_destroy, struct profile *)

// Broken UTF-8 and NUL bytes become U+FFFD, so every string of a profile is valid text.
uint32_t profile_add_bytes(struct profile *profile, const char *text, size_t length);
uint32_t profile_add_string(struct profile *profile, const char *text); // NULL counts as ""
// Returns the profile's own copy of the text.
const char *profile_keep_string(struct profile *profile, const char *text);
uint32_t profile_add_frame(struct profile *profile, const struct frame *frame);
uint32_t profile_add_frame_text(struct profile *profile, const struct frame_text *text);
uint32_t profile_add_marker(struct profile *profile, const char *name);
uint32_t profile_add_stack(struct profile *profile, const uint32_t *frames, size_t depth);
// Adds a few dozen stacks at once, which is faster than one by one. Their sizes are in bytes.
void profile_add_stacks(struct profile *profile, struct intern_item *stacks, size_t count,
			uint32_t *ret_ids);
// Returns the set `labels` with `key` set to `value`, or without `key` if the value is NULL or "".
uint32_t profile_set_label(struct profile *profile, uint32_t labels, const char *key,
			   const char *value);
// Sorts these labels, whose keys must differ, and returns their set. Unlike a series of calls to
// profile_set_label, it leaves no partial sets behind, which matters for contexts.
uint32_t profile_add_labels(struct profile *profile, struct label *labels, size_t count);
// Returns the index of the event with this name, and adds the event if it is new.
uint32_t profile_add_event(struct profile *profile, const struct event *event);
// Rounds the time down to the resolution and, unless that is exact, merges equal samples.
void profile_add_sample(struct profile *profile, struct sample sample);
// Does the same for many samples, which is faster. It rounds their times in place.
void profile_add_samples(struct profile *profile, struct sample *samples, size_t count);
// Drops the samples, requests, distributions, pauses, losses and warnings, and keeps all that ids
// refer to.
void profile_restart(struct profile *profile);
void profile_add_loss(struct profile *profile, const char *cause, uint64_t count);
void profile_drop_loss(struct profile *profile, const char *cause);
// A warning that is already there is not repeated.
PRINTF_LIKE(2, 3) void profile_warn(struct profile *profile, const char *format, ...);
// Turns the error and its hint into a warning, and destroys it. It takes NULL.
void profile_warn_of(struct profile *profile, struct error *err);
void profile_set_property(struct profile *profile, const char *key, const char *value);
// Adds a property of one of several files or windows. Where their values differ, PROPERTY_JVM names
// them all, joined by " and ". Any other property whose values differ is dropped permanently, and
// so is too long a list of JVMs.
void profile_merge_property(struct profile *profile, const char *key, const char *value);
// Does the same for each property of `from`. A property that `from` had to drop is dropped here
// too.
void profile_merge_properties(struct profile *to, const struct profile *from);

// What these return stays in place as the profile grows.
static inline const char *profile_string(const struct profile *profile, uint32_t id)
{
	return intern_data(&profile->strings, id);
}

static inline const struct frame *profile_frame(const struct profile *profile, uint32_t id)
{
	return intern_data(&profile->frames, id);
}

static inline const char *profile_frame_name(const struct profile *profile, uint32_t id)
{
	return profile_string(profile, profile_frame(profile, id)->name);
}

static inline struct stack profile_stack(const struct profile *profile, uint32_t id)
{
	return (struct stack){intern_data(&profile->stacks, id),
			      intern_size(&profile->stacks, id) / sizeof(uint32_t)};
}

static inline struct labels profile_labels(const struct profile *profile, uint32_t id)
{
	return (struct labels){intern_data(&profile->label_sets, id),
			       intern_size(&profile->label_sets, id) / sizeof(struct label)};
}

// Missing strings are "".
struct frame_text profile_frame_text(const struct profile *profile, uint32_t id);
// These four give NULL if there is none. The first looks in the sample's labels and its context.
const char *profile_sample_label(const struct profile *profile, const struct sample *sample,
				 const char *key);
const char *profile_label(const struct profile *profile, uint32_t labels, const char *key);
const char *profile_property(const struct profile *profile, const char *key);
const struct event *profile_find_event(const struct profile *profile, const char *name);
// Returns the profile's event with this id, or else that event's stand-in, or else NULL.
const struct event *profile_find_event_or_stand_in(const struct profile *profile, enum event_id id);
// Returns the profile's first event that has all of these traits (enum event_trait), or NULL.
const struct event *profile_find_event_with(const struct profile *profile, unsigned traits);

// Whether the event has only the memory that was still in use at the end.
static inline bool event_is_held(const struct profile *profile, const struct event *event)
{
	return event_has(event, TRAIT_HELD) || (event_has(event, TRAIT_HELD_ON_REQUEST) &&
						profile_property(profile, PROPERTY_LEAK));
}

// Estimates the bytes that the profile holds.
size_t profile_memory(const struct profile *profile);

const char *frame_kind_name(enum frame_kind kind);
// Returns FRAME_NATIVE for an unknown name.
enum frame_kind frame_kind_from_name(const char *name);

static inline bool frame_kind_is_java(enum frame_kind kind)
{
	return kind >= FRAME_INTERPRETED && kind <= FRAME_JAVA;
}
