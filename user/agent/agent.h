// Runs the agent's loop, which cuts a recording into windows and hands them to the store until a
// signal ends it. `smolder agent` calls it on the main thread, which becomes the capture thread.
// All work that can wait for a disk or a network happens on other threads.
#pragma once

#include "agent/labels.h"
#include "capture/capture.h"
#include "http/server.h"
#include "push/receiver.h"
#include "store/store.h"

struct agent_options {
	struct capture_options capture; // by default cpu, rss, and wall if possible
	struct store_options store;
	struct http_options http; // no web UI without `listen`
	struct push_targets push;
	const char *web_user;
	uint64_t window_ns;
	struct label_options labels;
	const char *title; // of the target
};

// Returns after SIGINT, SIGTERM or SIGHUP, or when the target has gone, with the last window
// stored. Call it while the process has one thread.
MUST_CHECK struct error *agent_run(const struct agent_options *options);
