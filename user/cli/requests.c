#include "cli/record.h"

static struct error *run(int argc, char **argv, int *status)
{
	return record_run(&requests_command, true, argc, argv, status);
}

const struct command requests_command = {
	.name = "requests",
	.summary = "record a server's requests, and explain the slow ones",
	.usage =
		"[options] PID... | --name REGEX | --cgroup PATH | --pod NAME | -a | -- COMMAND...",
	.description =
		"Finds the requests that the target answers over TCP, without adding anything to\n"
		"the target. The report gives each endpoint's percentiles, and says what the\n"
		"slow requests did that the typical requests did not. A request is slow if it\n"
		"took more than twice its endpoint's median, and also more than 5 ms longer than\n"
		"that median. --slower-than sets another limit. `smolder convert` gives the same\n"
		"report from a saved .pb.gz or .jfr file.\n",
	.examples = "  sudo smolder requests -d 30 4711\n"
		    "  sudo smolder requests -d 5m --slower-than 200ms --name Shop\n"
		    "  sudo smolder requests -f slow.pb.gz -f - 4711 -- ./load-test.sh\n"
		    "  smolder convert slow.pb.gz --slower-than p99 -f slow.html\n",
	.groups = {RECORD_OPTION_GROUPS},
	.run = run,
};
