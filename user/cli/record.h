// Runs a command that records once and writes the profile. `record` and `requests` call it, on the
// main thread.
#pragma once

#include "cli/command.h"
#include "cli/memory_flags.h"
#include "cli/output.h"
#include "cli/recording_options.h"

#define RECORD_OPTION_GROUPS \
	&target_option_group, &capture_option_group, &memory_option_group, &timing_option_group, \
		&output_options, &view_options

// The command must have RECORD_OPTION_GROUPS. With `about_requests`, it records requests even
// without --requests, and its text output is only the report on requests.
MUST_CHECK struct error *record_run(const struct command *command, bool about_requests, int argc,
				    char **argv, int *status);
