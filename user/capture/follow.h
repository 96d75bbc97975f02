// Keeps BPF's set of followed tasks equal to the processes that the target selects, and shows each
// followed process to the events that set breakpoints. The capture's loop calls it, on the capture
// thread.
#pragma once

#include "capture/events/trigger.h"
#include "capture/pauses/pauses.h"
#include "capture/process/targets.h"

// Zero-initialise it, and set the members above the first blank line.
struct follower {
	const struct capture_policy *policy;
	const struct targets *targets;
	struct programs *programs;
	struct processes *processes;
	struct trigger_vec *triggers;
	struct pauses *pauses;

	bool has_searched;
	bool must_search;		// any caller may set it to ask for a search for new targets
	bool attached;			// the events are attached
	struct pid_vec to_time;		// whose waits are to be recorded from now on
	struct u32_vec changed_targets; // the pids in BPF's `target_changes`
};

// Follows the processes that the target selects now.
MUST_CHECK struct error *follow_targets(struct follower *follower);
// Attaches the events, and has them visit every process that is followed now.
MUST_CHECK struct error *follow_attach_events(struct follower *follower);
// Passes what has changed in the followed processes on to BPF and to the events.
void follow_changes(struct follower *follower);
// Warns of each event that has found nothing to probe.
void follow_check_events(struct follower *follower);
void follower_clear(struct follower *follower);
