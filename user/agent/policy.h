// Defines the budgets and limits with which an agent captures. They favour a low cost over detail.
// The agent's loop passes them to its capture.
#pragma once

#include "capture/policy.h"

extern const struct capture_policy agent_policy;
