#include "cli/command.h"

static struct error *run(UNUSED int argc, UNUSED char **argv, UNUSED int *status)
{
	return error_create("this build cannot record yet");
}

const struct command record_command = {
	.name = "record",
	.summary = "profile once; the verb is optional",
	.run = run,
};
