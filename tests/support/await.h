// Waits for a condition, so that a test takes no longer than it must and still passes on a busy
// machine. Tests use it wherever a fixed sleep would stand for something that has to happen first.
#pragma once

#include "support/check.h"

// Evaluates `condition` again and again until it holds. If it never does, the test fails with the
// printf-style message, whose arguments are evaluated only then:
//   AWAIT(access(path, F_OK) == 0, "%s was never written", path);
#define AWAIT(condition, ...) \
	do { \
		struct await await_ = await_start(); \
		while (!(condition)) \
			if (!await_pause(&await_)) \
				cr_assert_fail(__VA_ARGS__); \
	} while (0)

struct await {
	uint64_t deadline_ns;
	unsigned pause_ms;
};

// The deadline is far beyond any normal wait. It only turns a hang into a failure.
struct await await_start(void);
// Sleeps, a little longer each time. Returns false once the deadline has passed.
bool await_pause(struct await *await);
