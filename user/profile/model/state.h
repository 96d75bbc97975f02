// Tells what a thread was doing in a sample, and whether a wait was idle. These are the values of
// LABEL_STATE and LABEL_IDLE. The capture, readers and reports call it. It keeps no state, so any
// thread may call it.
#pragma once

#include "base/error.h"
#include "profile/model/profile.h"

enum thread_state {
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_THROTTLED, // runnable, but held back by the cgroup's CPU quota
	STATE_MONITOR,
	STATE_PARK,
	STATE_WAIT,
	STATE_SLEEP,
	STATE_NET,
	STATE_DISK,
	STATE_SAFEPOINT,
	STATE_OTHER,
	STATE_COUNT
};

// Whether the thread waits for something other than a CPU.
static inline bool state_is_blocked(enum thread_state state)
{
	return state > STATE_THROTTLED;
}

const char *state_name(enum thread_state state);
// Returns STATE_COUNT for an unknown name.
enum thread_state state_from_name(const char *name);
// Parses --state's "A,B" into a bit for each state. An unknown name is a usage error.
MUST_CHECK struct error *state_parse_list(const char *list, unsigned *ret_mask);

// Returns the state in the sample's label. Without that label, a wait is STATE_OTHER and any other
// sample is STATE_RUNNING.
enum thread_state state_of_sample(const struct profile *profile, const struct sample *sample);

// Whether a thread's time in this state belongs to the event.
static inline bool event_covers(const struct event_descriptor *descriptor, enum thread_state state)
{
	return descriptor->states >> state & 1;
}

// Whether a virtual thread that stays mounted in this state keeps its carrier from other work.
static inline bool state_pins(enum thread_state state)
{
	return state == STATE_MONITOR || state == STATE_PARK || state == STATE_WAIT ||
	       state == STATE_SLEEP || state == STATE_NET || state == STATE_DISK;
}

// Whether these are the labels of a virtual thread that could run, and has no carrier to run on.
bool state_awaits_carrier(const struct profile *profile, uint32_t labels);

// Returns why a blocked thread waits, as far as its Java, native and kernel frames tell, or else
// STATE_OTHER.
enum thread_state state_of_wait(const struct profile *profile, uint32_t stack);

// Does the same for a virtual thread that is not mounted. `state` is the state that its runtime
// reports.
enum thread_state state_of_unmounted(const struct profile *profile, uint32_t stack,
				     enum thread_state state, bool *ret_idle);

// Whether a thread that is blocked at this stack has nothing to do, by the built-in rules.
// The thread's name may be NULL.
bool state_is_idle(const struct profile *profile, uint32_t stack, const char *thread_name);

// Returns the stack without the frames of the thread that ended the wait.
struct stack state_own_frames(const struct profile *profile, uint32_t stack);
