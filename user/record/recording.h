// Runs one recording, with its target, the command after `--`, the delay and the duration, and the
// signals that end it. It drives whichever recorder the events need. The commands `record` and
// `top` call this module, on the main thread.
#pragma once

#include "profile/view/view.h"
#include "record/busy_children.h"
#include "record/launch.h"
#include "record/recorder.h"

struct timing {
	uint64_t duration_ns; // or 0
	uint64_t delay_ns;
	const char *user; // who runs the command, or NULL
};

struct recording_progress {
	bool delaying; // sampling has not started yet
	bool counts_samples;
	uint64_t samples;
	uint64_t elapsed_ns;
	uint64_t left_ns; // UINT64_MAX without a limit
};

// Start from RECORDING_INIT. The caller fills in the first four members, and only reads the others.
struct recording {
	struct capture_options options;
	struct timing timing;
	bool needs_windows; // recording_close_window will be called
	// This is optional. It is called four times a second during the delay and in
	// recording_run_to_end, and with NULL when each of them ends.
	void (*show_progress)(const struct recording_progress *progress);

	struct launch launch;
	char *title;
	struct recorder *recorder;
	struct busy_children children;
	// The target's garbage collections before sampling began. They are counted only for `live`.
	struct collection_count {
		bool known;
		uint64_t count;
	} collections;
	int signal_fd;
	bool interrupted;
};

#define RECORDING_INIT ((struct recording){.signal_fd = -1})

// Makes the recording collect what the view needs beyond the samples, such as requests or pauses.
void recording_serve_view(struct recording *recording, const struct view *view);
// Checks the target and sets the title. `command` is a program and its arguments, up to a NULL, or
// is NULL itself. It is forked and held, and becomes the target if the options have none.
MUST_CHECK struct error *recording_prepare(struct recording *recording, char **command);
// Returns the recording's events as -e spells them.
const char *recording_events(const struct recording *recording);
// Makes SIGINT, SIGTERM and SIGHUP end the recording. It is only for a caller that takes no
// samples, because recording_start does it too.
MUST_CHECK struct error *recording_watch_signals(struct recording *recording);
// Creates the recorder, lets the command run, waits for the delay and starts sampling.
MUST_CHECK struct error *recording_start(struct recording *recording);
// Samples until the monotonic clock reaches `deadline_ns`, or a signal comes. It may return sooner.
MUST_CHECK struct error *recording_run(struct recording *recording, uint64_t deadline_ns);
// Samples until the duration has passed or the recording is over.
MUST_CHECK struct error *recording_run_to_end(struct recording *recording);
// Returns whether the recording was interrupted, or the command or the target has ended.
bool recording_is_over(const struct recording *recording);
// Waits up to `timeout_ms`, or without a limit if that is -1, and takes note of any signal.
void recording_await_signal(struct recording *recording, int timeout_ms);

// These two functions give the samples since the last window. The caller owns the profile.
struct profile *recording_close_window(struct recording *recording);
MUST_CHECK struct error *recording_stop(struct recording *recording, struct profile **ret);
// Says why `profile`, which is the whole recording, has no samples.
MUST_CHECK struct error *recording_explain_no_samples(const struct recording *recording,
						      const struct profile *profile);

// Stops sampling, and waits until the command has ended, if one was started.
void recording_await_command(struct recording *recording);

void recording_clear(struct recording *recording);
#define cleanup_recording_clear recording_clear
