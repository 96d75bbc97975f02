// Runs the process of a background recording. The process samples until it is stopped, its time is
// up or its target exits, and then holds only the profile until that is no longer wanted. `smolder
// start` and `smolder resume` call this module on the main thread, which becomes the capture
// thread.
#pragma once

#include "background/keeper.h"
#include "background/schedule.h"
#include "record/recording.h"

struct background_plan {
	struct schedule timeout, loop;
	uint64_t limit_bytes; // of the profile
	uint64_t keep_ns;     // how long the profile is held once sampling has ended
	bool resumes;
	struct file_writer files;
	struct byte_vec view; // as in struct channel_report
	// This is called in the background process once it samples, while it can still print.
	void (*announce)(const struct recording *recording, bool resumed);
};

// The recording has been prepared, and its target is one pid. In the calling process, this returns
// once sampling has started or failed; the other process has then printed its own error, and
// `*ret_status` is its exit status. In that other process it returns when all is over.
MUST_CHECK struct error *background_start(struct recording *recording,
					  const struct background_plan *plan, int *ret_status);
