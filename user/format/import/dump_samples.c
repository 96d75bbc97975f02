#include "format/import/dump_samples.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "format/import/names.h"

// The default of -XX:MaxJavaStackTraceDepth, at which HotSpot ends a stack without saying so.
#define HOTSPOT_MAX_DEPTH 1024

struct error *dump_samples_init(struct dump_samples *samples, struct import *import)
{
	samples->import = import;
	import_count_table(import, &samples->known_frames);
	struct event event = event_from_descriptor(event_descriptor(EVENT_THREADS));
	return import_add_event(import, &event, &samples->event);
}

void dump_samples_clear(struct dump_samples *samples)
{
	map_clear(&samples->known_frames);
	VEC_FREE(&samples->thread.frames);
}

void dump_samples_set_time(struct dump_samples *samples, struct span text)
{
	char copy[sizeof("2000-01-01T00:00:00.000000000Z")] = "";
	if (text.length >= sizeof(copy))
		return;
	memcpy(copy, text.at, text.length);
	bool utc = span_ends_with(text, "Z");
	struct tm date = {.tm_isdst = -1};
	const char *end = strptime(copy, utc ? "%Y-%m-%dT%H:%M:%S" : "%Y-%m-%d %H:%M:%S", &date);
	if (!end || (*end && !utc) || date.tm_year < 70)
		return;
	samples->time_ns = (utc ? timegm(&date) : mktime(&date)) * NS_PER_S;
	if (*end++ == '.')
		for (uint64_t unit_ns = NS_PER_S / 10; char_is_digit(*end); unit_ns /= 10)
			samples->time_ns += (*end++ - '0') * unit_ns;
}

void dump_samples_start_thread(struct dump_samples *samples)
{
	samples->thread =
		(struct dump_thread){.state = STATE_OTHER, .frames = samples->thread.frames};
	samples->thread.frames.count = 0;
}

static uint32_t make_frame(struct profile *profile, struct span method, struct span file,
			   uint64_t line)
{
	// After a slash comes a class, or the address of a hidden one.
	struct span name = method;
	while (span_take_until(&method, '/'), method.length && !char_is_digit(*method.at))
		name = method;
	const char *dot = span_find_last(name, '.');
	struct frame frame =
		dot ? frame_from_method(profile, span_between(name.at, dot),
					span_between(dot + 1, span_end(name)), FRAME_JAVA)
		    : frame_from_name(profile, name);
	frame.line = line;
	if (span_find(file, "."))
		frame.file = profile_add_bytes(profile, file.at, file.length);
	return profile_add_frame(profile, &frame);
}

static struct error *push_frame(struct dump_samples *samples, uint32_t frame)
{
	VEC_PUSH(&samples->thread.frames, frame);
	return import_check_depth(samples->import, samples->thread.frames.count);
}

// java.base@17/java.lang.Thread.run(java.base@17/Thread.java:840), with either module optional.
static uint32_t parse_element(struct profile *profile, struct span text)
{
	const char *bracket = span_take_suffix(&text, ")") ? span_find_last(text, '(') : NULL;
	if (!bracket)
		return make_frame(profile, text, span_of(""), 0);
	struct span place = library_from_path(span_between(bracket + 1, span_end(text)));
	struct span file = span_take_until(&place, ':');
	uint64_t line = 0;
	span_to_number(place, 10, &line);
	return make_frame(profile, span_between(text.at, bracket), file, line);
}

struct error *dump_samples_add_element(struct dump_samples *samples, struct span text)
{
	union map_value *known =
		map_insert(&samples->known_frames, hash_bytes(text.at, text.length));
	if (!known->number)
		known->number = parse_element(samples->import->profile, text);
	return push_frame(samples, known->number);
}

struct error *dump_samples_add_method(struct dump_samples *samples, struct span method,
				      struct span file, uint64_t line)
{
	uint64_t key =
		hash_seeded(method.at, method.length, hash_seeded(file.at, file.length, line));
	union map_value *known = map_insert(&samples->known_frames, key);
	if (!known->number)
		known->number = make_frame(samples->import->profile, method, file, line);
	return push_frame(samples, known->number);
}

// A virtual thread parks for every kind of wait, so the method that parks it tells the state.
// Returns STATE_OTHER if no virtual thread is parked at this stack.
static enum thread_state state_of_virtual_wait(const struct profile *profile, struct stack stack)
{
	static const char *const parking[] = {
		"*/misc/Unsafe.park",
		"jdk/internal/vm/Continuation.yield*",
		"java/lang/VirtualThread.yieldContinuation",
		"java/lang/VirtualThread.*ark*", // park, parkNanos and doPark
		"java/lang/System$*.parkVirtualThread",
		"jdk/internal/misc/VirtualThreads.park*",
		"java/util/concurrent/locks/LockSupport.park*",
		NULL,
	};
	bool parked = false;
	const char *name = "";
	for (size_t i = stack.depth; i--;) {
		name = profile_frame_name(profile, stack.frames[i]);
		if (!text_matches_any(name, parking))
			break;
		parked |= text_starts_with(name, "java/lang/VirtualThread.park");
	}
	if (!parked)
		return STATE_OTHER;
	if (text_matches(name, "java/lang/*Thread.*leep*"))
		return STATE_SLEEP;
	return text_starts_with(name, "sun/nio/ch/") ? STATE_NET : STATE_PARK;
}

static enum thread_state find_state(const struct profile *profile, const struct dump_thread *thread,
				    uint32_t stack)
{
	if (thread->state != STATE_RUNNING && thread->state != STATE_OTHER)
		return thread->state;
	enum thread_state wait = state_of_wait(profile, stack);
	// A thread that is blocked in native code, such as a socket read, is called RUNNABLE.
	if (thread->state == STATE_RUNNING)
		return wait == STATE_NET ? wait : STATE_RUNNING;
	enum thread_state virtual = state_of_virtual_wait(profile, profile_stack(profile, stack));
	if (virtual != STATE_OTHER)
		return virtual;
	// HotSpot prints no state for a carrier. Its virtual thread counts as running, unless the
	// stack shows a wait.
	return thread->is_mounted && wait == STATE_OTHER ? STATE_RUNNING : wait;
}

struct error *dump_samples_finish_thread(struct dump_samples *samples)
{
	struct import *import = samples->import;
	struct profile *profile = import->profile;
	struct dump_thread *thread = &samples->thread;
	if (!thread->frames.count)
		return NULL;
	// The JSON of JDK 21 does not mark virtual threads.
	const char *root =
		profile_frame_name(profile, thread->frames.items[thread->frames.count - 1]);
	thread->is_virtual |= text_equals(root, "java/lang/VirtualThread.run");
	if (thread->is_truncated || thread->frames.count == HOTSPOT_MAX_DEPTH) {
		VEC_PUSH(&thread->frames, profile_add_marker(profile, MARKER_TRUNCATED));
		profile_set_property(profile, PROPERTY_TRUNCATED_BY,
				     thread->is_truncated ? TRUNCATED_BY_THREAD_INFO
							  : TRUNCATED_BY_THREAD_DUMP);
	}
	if (thread->is_virtual && !profile_label(profile, thread->labels, LABEL_THREAD))
		thread->labels = profile_set_label(profile, thread->labels, LABEL_POOL, "virtual");
	struct sample sample = {samples->time_ns, .count = 1, .weight = 1, .event = samples->event};
	import_reverse_frames(&thread->frames);
	struct error *err = import_add_stack(import, &thread->frames, &sample.stack);
	if (err)
		return err;
	sample.labels = import_label_state(import, thread->labels, sample.stack,
					   find_state(profile, thread, sample.stack));
	import_add_sample(import, sample);
	return NULL;
}

bool dump_is_state(struct span word)
{
	static const char *const states[] = {"NEW",	"RUNNABLE",	 "BLOCKED",
					     "WAITING", "TIMED_WAITING", "TERMINATED"};
	for (size_t i = 0; i < ARRAY_SIZE(states); i++)
		if (span_equals(word, states[i]))
			return true;
	return false;
}

enum thread_state dump_parse_state(struct span text)
{
	struct span word;
	do {
		word = span_take_word(&text);
		span_take_prefix(&word, "state="); // Dropwizard's spelling
	} while (word.length && !dump_is_state(word));
	if (span_equals(word, "RUNNABLE"))
		return STATE_RUNNING;
	if (span_equals(word, "BLOCKED"))
		return STATE_MONITOR;
	text = span_trim(text);
	if (span_starts_with(text, "(parking)"))
		return STATE_PARK;
	if (span_starts_with(text, "(sleeping)"))
		return STATE_SLEEP;
	return span_starts_with(text, "(on object") ? STATE_WAIT : STATE_OTHER;
}
