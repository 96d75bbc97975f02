// Records from a test, which requires root, and measures what is recorded.
#pragma once

#include "support/child.h"

// Runs `smolder OPTIONS -o collapsed` and waits until it samples.
PRINTF_LIKE(1, 2) struct child recorder_start(const char *format, ...);
// Ends the recording as Ctrl-C does, and returns the profile.
char *recorder_stop(const struct child *recorder);

// The CPU time of a process and all its threads, in seconds.
double cpu_seconds(pid_t pid);
// Waits until the process has used this much more CPU time, however busy the machine is.
void await_cpu(pid_t pid, double seconds);
// Records until the process has used that much CPU time, and returns the collapsed profile.
char *record_cpu(pid_t pid, const char *options, double seconds);

// The number that follows `key` and a space in a program's output.
double number_after(const char *text, const char *key);
// The path of examples/c/NAME.c.
const char *c_example(const char *name);
