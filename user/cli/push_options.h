// --push and the options that follow it, for `agent` and `convert`.
#pragma once

#include "cli/options.h"
#include "push/receiver.h"

// Its state is a `struct push_targets`.
extern const struct option_group push_options;
