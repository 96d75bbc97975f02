// `convert --push`: sending one profile, as one window, to each receiver.
#pragma once

#include "cli/push_options.h"
#include "profile/view/view.h"

// Zero-initialise it, and parse `push_options` into `targets`.
struct upload {
	struct push_targets targets;
	struct string_vec labels; // KEY=VALUE
	VEC(struct receiver *) receivers;
};

// Checks the labels, URLs and credentials, so that a mistake fails before the work starts.
MUST_CHECK struct error *upload_prepare(struct upload *upload);
// Goes on past a receiver that fails. A profile that has a time counts once at `smolder serve`,
// however often it is sent; one without is taken to end now.
MUST_CHECK struct error *upload_send(const struct upload *upload, const struct profile *profile,
				     const struct view *view);
void upload_clear(struct upload *upload);
#define cleanup_upload_clear upload_clear
