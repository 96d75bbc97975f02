// Handles the parts of a recording's command line that `record` and `top` share: the timing
// options, the operands and the exit status. Those commands call it on the main thread.
#pragma once

#include "cli/capture_options.h"
#include "profile/view/view.h"
#include "record/recording.h"

// This group fills a `struct timing`.
extern const struct option_group timing_option_group;

// Prepares the recording with the pids and the COMMAND of the arguments, and has it show its
// progress on a terminal.
MUST_CHECK struct error *recording_take_arguments(struct recording *recording,
						  const struct arguments *arguments,
						  const struct view *view);
// Waits for the COMMAND, if there is one, and sets the exit status that it and `err` call for.
void recording_end(struct recording *recording, const struct error *err, int *status);
