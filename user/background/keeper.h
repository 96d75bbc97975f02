// Holds the profile of a background recording on a thread of its own, because adding up, encoding
// and writing are too slow for the capture thread. Only the capture thread calls this module. The
// calls take effect in their order, after they have returned.
#pragma once

#include "background/channel.h"
#include "profile/model/profile.h"

// Writes the files that were named at the start. It is called on the keeper's thread.
struct file_writer {
	// `sequence` counts from 0. The caller frees the list of paths.
	struct error *(*write)(void *context, const struct profile *profile, uint32_t sequence,
			       char **ret_paths);
	void *context;
};

struct keeper;

// `writer.write` is NULL if there are no such files.
MUST_CHECK struct error *keeper_create(size_t limit_bytes, struct file_writer writer,
				       struct keeper **ret);
// Waits until all earlier calls have taken effect.
void keeper_destroy(struct keeper *keeper);

// Takes ownership of the window.
void keeper_add(struct keeper *keeper, struct profile *window);
// With `restart`, the profile begins anew once it has been written. A profile that could not be
// written stays, and goes into the next file.
void keeper_write(struct keeper *keeper, bool restart);
// Completes the report, and sends it over a connection that stays the caller's.
void keeper_answer(struct keeper *keeper, int fd, const struct channel_report *report,
		   bool with_profile);
