#include "support/recorder.h"

#include "support/await.h"

#include <signal.h>
#include <time.h>

struct child recorder_start(const char *options_format, ...)
{
	require_root();
	FORMAT_TEXT(options, options_format);
	struct child recorder = child_start("smolder -o collapsed %s", options);
	child_await(&recorder, "Recording ");
	return recorder;
}

char *recorder_stop(const struct child *recorder)
{
	struct outcome outcome = child_stop(recorder, SIGINT);
	cr_assert_eq(outcome.status, 0, "smolder gave %d:\n%s", outcome.status, outcome.err);
	return outcome.out;
}

double cpu_seconds(pid_t pid)
{
	clockid_t clock = 0;
	struct timespec time = {0};
	cr_assert(clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &time) == 0,
		  "pid %d has gone", pid);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void await_cpu(pid_t pid, double seconds)
{
	double end = cpu_seconds(pid) + seconds;
	AWAIT(cpu_seconds(pid) >= end, "pid %d does not run", pid);
}

char *record_cpu(pid_t pid, const char *options, double seconds)
{
	struct child recorder = recorder_start("%s %d", options, pid);
	await_cpu(pid, seconds);
	return recorder_stop(&recorder);
}

double number_after(const char *text, const char *key)
{
	const char *found = strstr(text, format("%s ", key));
	cr_assert_not_null(found, "no '%s' in:\n%.4000s", key, text);
	return strtod(found + strlen(key), NULL);
}

const char *c_example(const char *name)
{
	return format("%s/examples/c/%s.c", SOURCE_DIR, name);
}
