// What a thread was doing in a sample, and whether a wait was idle: LABEL_STATE and LABEL_IDLE.
#pragma once

#include "profile/profile.h"

enum thread_state {
	STATE_RUNNING,
	STATE_RUNNABLE,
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

const char *state_name(enum thread_state state);

// Why a blocked thread waits, as far as its Java, native and kernel frames tell; else STATE_OTHER.
enum thread_state state_of_wait(const struct profile *profile, uint32_t stack);

// Whether a thread that is blocked at this stack has nothing to do, by the built-in rules.
// The thread's name may be NULL.
bool state_is_idle(const struct profile *profile, uint32_t stack, const char *thread_name);
