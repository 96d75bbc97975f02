// Finds a background recording by its target's pid, and asks it for its state or its profile. The
// commands `status`, `dump` and `stop` call this module on the main thread, and so does a new
// recording that takes the place of a stopped one.
#pragma once

#include "background/channel.h"
#include "profile/view/view.h"

struct background_client {
	struct channel channel;
	struct channel_report report; // the last answer
	struct profile *profile;      // after a dump or a stop
};

#define BACKGROUND_CLIENT_INIT ((struct background_client){.channel.fd = -1})

// Returns whether this is our effective user, or the user who called sudo.
bool background_is_own_user(uid_t uid);

// Connects, and asks for the status. It prefers our own user's recording.
MUST_CHECK struct error *background_find(pid_t target, struct background_client *client);
// Connects to our own user's stopped recording, if there is one. With `wants_profile` it fetches
// the profile, unless that is of an earlier holder of the pid. A running recording is an error.
MUST_CHECK struct error *background_find_earlier(pid_t target, bool wants_profile,
						 struct background_client *client);
// Calls `visit` for each recording of this target, or of any if it is 0, that we may reach. It
// returns the last failure. For a single target, that can be that the recording belongs to another
// user.
MUST_CHECK struct error *
background_list(pid_t target, void (*visit)(void *context, const struct background_client *client),
		void *context);

// Sends REQUEST_DUMP or REQUEST_STOP, and fills in `profile`, whose resolution is no finer than
// `resolution_ns`.
MUST_CHECK struct error *background_fetch(struct background_client *client,
					  enum channel_request request, uint64_t resolution_ns);
// Applies the view options of the start. The view borrows from `options`, a copy of the report's.
MUST_CHECK struct error *background_apply_view(char *options, struct view *view);
// Sends REQUEST_DELIVERED or REQUEST_FORGET to a stopped recording, and waits for the effect.
void background_release(struct background_client *client, enum channel_request request);

void background_client_clear(struct background_client *client);
#define cleanup_background_client_clear background_client_clear
