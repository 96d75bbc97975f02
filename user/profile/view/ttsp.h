// Implements --ttsp, which keeps what a process did between the request for a safepoint and the
// moment when its last thread had stopped. The selection of a view calls it, on its own thread.
#pragma once

#include "base/error.h"
#include "profile/model/profile.h"

struct ttsp;

// The profile must outlive the result. The error says what the profile lacks.
MUST_CHECK struct error *ttsp_create(const struct profile *profile, struct ttsp **ret);
void ttsp_destroy(struct ttsp *ttsp);

// Returns whether the sample lies in such a time. A wait is cut to the parts that do.
bool ttsp_keeps(struct ttsp *ttsp, struct sample *sample);
