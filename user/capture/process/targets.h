// Finds the processes that a target selects at the moment, by pid, name, cgroup or pod. follow.c
// calls it, on the capture thread.
#pragma once

#include "base/map.h"
#include "base/regex.h"
#include "capture/capture.h"
#include "proc/process.h"

// Zero-initialise, then call targets_prepare.
struct targets {
	const struct target *target;
	struct pid_vec leaders; // of `target->pids`, which may name threads
	struct regex *name;	// or NULL
	char *cgroup;		// its folder
};

// Fails for a pid that does not exist, a bad expression or a missing cgroup or pod.
MUST_CHECK struct error *targets_prepare(struct targets *targets, const struct target *target);
void targets_clear(struct targets *targets);

// Appends the pids that --name, --cgroup, --pod and -a select now; a pid may come twice. The names
// of the pids in `known` are not checked.
void targets_search(const struct targets *targets, const struct map *known, struct pid_vec *pids);
// Fails if --name was too complex to be decided for some process, which was therefore left out.
MUST_CHECK struct error *targets_check_name(const struct targets *targets);
// Returns an error that explains why a search found nothing.
MUST_CHECK struct error *targets_explain_none(const struct targets *targets);

static inline bool targets_can_grow(const struct targets *targets)
{
	return targets->name || targets->cgroup || targets->target->pod || targets->target->all;
}
