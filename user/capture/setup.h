// Checks that this host can record, then picks, sizes and loads the BPF programs that a capture's
// events need. capture_create calls it once, on the capture thread.
#pragma once

#include "capture/events/trigger.h"

// `*ret` belongs to the caller even after an error. No program is attached yet.
MUST_CHECK struct error *setup_programs(const struct capture_options *options,
					struct trigger_vec *triggers, struct programs **ret);
