// Sends one profile, as one window, to receivers that the user has named. Unlike an agent, it gives
// up after a few attempts. `smolder convert --push` calls this module, on the main thread.
#pragma once

#include "profile/view/view.h"
#include "push/receiver.h"

// Zero-initialise it, and fill in the first three members.
struct upload {
	struct push_targets targets;
	struct string_vec labels; // KEY=VALUE
	// Called before each wait for another attempt, and if a receiver takes only a part.
	void (*warn)(const struct error *warning);

	VEC(struct receiver *) receivers; // one for each target
	struct profile *profile;
	struct window_id id;
	uint64_t samples; // in the profile
};

// Checks the labels, URLs and credentials, so that a mistake fails before the work starts.
MUST_CHECK struct error *upload_prepare(struct upload *upload);
// Makes the window from what the view selects. A profile that has a time counts once at
// `smolder serve`, however often it is sent. One without a time is taken to end now.
MUST_CHECK struct error *upload_set_profile(struct upload *upload, const struct profile *profile,
					    const struct view *view);
// Sends the window to one of the upload's receivers.
MUST_CHECK struct error *upload_send(const struct upload *upload, struct receiver *receiver);
void upload_clear(struct upload *upload);
#define cleanup_upload_clear upload_clear
