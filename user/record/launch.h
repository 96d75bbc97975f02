// Runs the program that follows `--` on the command line. The program is forked early and held
// before its exec, so that the recording covers its first moment. record/recording.c calls this
// module on the main thread, before any other thread exists.
#pragma once

#include "base/user.h"

// The exit statuses that a shell, and wrappers such as env(1), give where a program did not run.
enum launch_failure {
	LAUNCH_WRAPPER_FAILED = 125,
	LAUNCH_CANNOT_RUN = 126,
	LAUNCH_NOT_FOUND = 127,
};

// A zero-initialised struct means that there is no program.
struct launch {
	pid_t pid;
	const char *name;
	int channel; // releases the child, and brings back why its exec failed
	bool released, failed, ended;
	int status; // once it has ended, as a shell would give it
};

// `user` may be NULL. Call it before blocking any signal.
MUST_CHECK struct error *launch_prepare(struct launch *launch, char **argv,
					const struct user *user);
// Returns when the program has started. If it cannot, `status` says why.
MUST_CHECK struct error *launch_release(struct launch *launch);
// Returns whether the program has ended. With `block`, it waits for the end.
bool launch_reap(struct launch *launch, bool block);

// A program that was never released does not run.
void launch_clear(struct launch *launch);
#define cleanup_launch_clear launch_clear
