// Defines the interface to whatever takes the samples of a recording. Each kind of recorder is a
// file that defines a `struct recorder_kind`, and a row in recorder.c; the events decide which row
// is used. record/recording.c calls this module, on the thread of its command.
#pragma once

#include "bpf/abi/stack.h"
#include "capture/capture.h"

// The most that `max_depth` of the options may be, and what 0 stands for.
#define RECORDER_MAX_DEPTH MAX_DEPTH
#define RECORDER_DEFAULT_DEPTH DEFAULT_DEPTH

// The first member of each kind's own state.
struct recorder {
	const struct recorder_kind *kind;
};

struct recorder_status {
	uint64_t samples; // since the start; known only if the kind has `close_window`
	bool ended;	  // the target has gone, and nothing can take its place
};

struct recorder_kind {
	// It records the events whose descriptors have this `enum event_need`.
	unsigned provides;
	// It takes one event at a time.
	bool single_event;
	// It hands the events that it does not provide for to another recorder.
	bool takes_others;
	// It works inside the target, so it can start only once a launched command runs.
	bool needs_running_target;
	// How long it records if no duration is given, or 0 for no limit.
	uint64_t default_duration_ns;

	// Checks the options, which must outlive the recorder, and does not sample yet.
	struct error *(*create)(const struct capture_options *options, struct recorder **ret);
	// Ends any sampling that still goes on.
	void (*destroy)(struct recorder *recorder);
	// Opens the first window.
	struct error *(*start)(struct recorder *recorder);
	// Does the recorder's work. It returns by `deadline_ns` on the monotonic clock, and at once
	// when `wake_fd` is readable. Call it without long pauses, before the start too.
	struct error *(*poll)(struct recorder *recorder, uint64_t deadline_ns, int wake_fd);
	struct recorder_status (*status)(const struct recorder *recorder);
	// Closes the window and opens the next. The caller owns the profile. This is NULL for a
	// recorder that gets its samples only at the end.
	struct profile *(*close_window)(struct recorder *recorder);
	// Stops sampling, and closes the last window. The caller owns the profile.
	struct error *(*stop)(struct recorder *recorder, struct profile **ret);
};

extern const struct recorder_kind bpf_recorder, flight_recorder, level_recorder;

// Finds the kind that can record `events`, which is the text of -e or NULL for the default.
// `needs_windows` says that the caller will close windows before the end.
MUST_CHECK struct error *recorder_choose(const char *events, bool needs_windows,
					 const struct recorder_kind **ret);
// Returns whether every event of these options has an answer before the end.
bool recorder_allows_windows(const struct capture_options *options);

void recorder_destroy(struct recorder *recorder);
DEFINE_CLEANUP(recorder_destroy, struct recorder *)
