// Implements --ttsp, which keeps what a process did between the request for a safepoint and the
// moment when its last thread had stopped. selection.c calls it, on the thread that applies the
// view.
#pragma once

#include "base/error.h"
#include "profile/model/profile.h"

struct ttsp;

// The profile must outlive the result. The error says what the profile lacks.
MUST_CHECK struct error *ttsp_create(const struct profile *profile, struct ttsp **ret);
void ttsp_destroy(struct ttsp *ttsp);

// Returns whether the sample lies in a time to safepoint. A wait is cut to the parts that lie in
// one.
bool ttsp_keeps(struct ttsp *ttsp, struct sample *sample);
