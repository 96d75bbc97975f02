// Puts the perf events back on a CPU that has come online, because the kernel removes them for good
// when a CPU goes offline. The capture calls it now and then, and before each window closes, on its
// thread.
#pragma once

#include "capture/events/trigger.h"
#include "capture/kernel/resume.h"
#include "capture/kernel/sideband.h"

// `resume` may be NULL. `notes` gets a warning for each such CPU.
void hotplug_renew_cpus(struct sideband *sideband, struct resume *resume,
			const struct trigger_vec *triggers, struct profile *notes);
