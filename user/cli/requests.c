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
		"Finds the requests that the target answers over TCP, with nothing added to it.\n"
		"It gives each endpoint's percentiles, and what the slow requests did that the\n"
		"typical ones did not. A request is slow if it took over twice its endpoint's\n"
		"median, and over 5 ms more; --slower-than sets another limit.\n"
		"`smolder convert` gives the same report from a saved .pb.gz or .jfr.\n",
	.examples = "  sudo smolder requests -d 30 4711\n"
		    "  sudo smolder requests -d 5m --slower-than 200ms --name Shop\n"
		    "  sudo smolder requests -f slow.pb.gz -f - 4711 -- ./load-test.sh\n"
		    "  smolder convert slow.pb.gz --slower-than p99 -f slow.html\n",
	.groups = {RECORD_OPTION_GROUPS},
	.run = run,
};
