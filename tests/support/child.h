// Runs programs from a test. Commands are shell lines, in which `smolder` is the built binary and
// $EXAMPLES is the folder of built examples. They run in the test's temp_dir.
#pragma once

#include "base/alloc.h"
#include "support/check.h"

#include <sys/types.h>

// A prefix that runs a command as the user nobody. It requires root.
#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups"
// The tests' servers are on loopback, where no proxy can reach them.
#define CURL "curl -sS --noproxy '*' "

// Declares `text`, made from the last named parameter and those after it.
#define FORMAT_TEXT(text, format) \
	va_list arguments; \
	va_start(arguments, format); \
	CLEANUP(free) char *text = xvasprintf(format, arguments); \
	va_end(arguments)

struct child {
	pid_t pid;
	const char *out_path, *err_path;
};

struct outcome {
	int status; // 128+N after a signal
	char *out, *err;
};

// The line's program takes the shell's place, so `pid` is its own. It has its own process group,
// which is killed when the test ends.
PRINTF_LIKE(1, 2) struct child child_start(const char *format, ...);
// Waits until `text` is in its standard output or error.
void child_await(const struct child *child, const char *text);
bool child_is_alive(const struct child *child);
struct outcome child_wait(const struct child *child);
struct outcome child_stop(const struct child *child, int signal);
// Changes the memory of a process that the test has started.
void child_write_memory(pid_t pid, uint64_t address, const void *bytes, size_t size);

// Runs any shell line, including pipes and lists.
PRINTF_LIKE(1, 2) struct outcome run(const char *format, ...);
// Runs a line that must succeed, and returns its standard output.
PRINTF_LIKE(1, 2) char *run_ok(const char *format, ...);

void sleep_ms(unsigned milliseconds);
