// Declares --push and the options that follow it. The commands `agent` and `convert` parse them on
// the main thread.
#pragma once

#include "cli/options.h"
#include "push/receiver.h"

// This group fills a `struct push_targets`.
extern const struct option_group push_options;
