// The life of a capture that a command runs for its user: the target, the COMMAND after `--`,
// the timing and the signals that end it.
#pragma once

#include "cli/capture_options.h"
#include "record/itimer.h"
#include "record/launch.h"

struct timing {
	uint64_t duration_ns; // or 0
	uint64_t delay_ns;
	const char *user;
};

// Its state is a `struct timing`.
extern const struct option_group timing_option_group;

// Start from RECORDING_INIT, and parse the options into the first two.
struct recording {
	struct capture_options options;
	struct timing timing;
	struct launch launch;
	char *title;
	struct capture *capture;
	bool allows_itimer;
	struct itimer *itimer; // in place of the capture
	int signal_fd;
	bool interrupted;
};

#define RECORDING_INIT ((struct recording){.signal_fd = -1})

// Takes the pids and the COMMAND from the arguments, and sets the title.
MUST_CHECK struct error *recording_aim(struct recording *recording,
				       const struct arguments *arguments);
// Loads the capture, lets the COMMAND run, waits out --delay and starts sampling.
MUST_CHECK struct error *recording_start(struct recording *recording);
// Samples until the monotonic clock reaches `deadline_ns`, or a signal comes.
MUST_CHECK struct error *recording_run(struct recording *recording, uint64_t deadline_ns);
// Samples until -d or the recording is over, and shows progress on a terminal.
MUST_CHECK struct error *recording_run_to_end(struct recording *recording);
// Whether it was interrupted, or the COMMAND or the target has ended.
bool recording_is_over(const struct recording *recording);
// Takes note of the signals that have come. The two functions above do this themselves.
void recording_take_signals(struct recording *recording);
// Stops sampling. The caller owns the profile.
MUST_CHECK struct error *recording_finish(struct recording *recording, struct profile **ret);
// Waits for the COMMAND, if there is one, and sets the exit status that it and `err` call for.
void recording_end(struct recording *recording, const struct error *err, int *status);

void recording_clear(struct recording *recording);
#define cleanup_recording_clear recording_clear
