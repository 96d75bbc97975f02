// Adds levels such as `rss` to the agent's windows. A worker reads them during a window, and the
// window gets what the worker has last found. The agent's loop calls this module, on the capture
// thread, and never has to wait for a reading.
#pragma once

#include "capture/capture.h"
#include "record/levels.h"

struct agent_levels;

// It reads every process that has a runtime, and any other process that `target` names by pid. The
// target must outlive the result.
MUST_CHECK struct error *agent_levels_create(const struct level_plan *plan,
					     const struct target *target, uint64_t window_ns,
					     struct agent_levels **ret);
// Waits for a reading that is under way.
void agent_levels_destroy(struct agent_levels *levels);

// Adds the levels to a window that has just closed, unless that is NULL, and starts the next
// readings. It does nothing if `levels` is NULL.
void agent_levels_turn(struct agent_levels *levels, struct capture *capture,
		       struct profile *window);
