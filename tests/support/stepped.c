#include "support/stepped.h"

#include "support/recorder.h"

struct child stepped_start(const struct jdk *jdk, const char *arguments)
{
	require_root();
	run_ok("rm -f steps && mkfifo steps");
	return jdk_start(jdk, format("%s <>steps", arguments));
}

char *stepped_record(const struct child *jvm, const char *options, const char *last_words)
{
	struct child recorder = recorder_start("%s %d", options, jvm->pid);
	run_ok("echo >steps");
	child_await(jvm, last_words);
	return recorder_stop(&recorder);
}
