// Copies the requests, their distributions and the pauses that a view selects into the view's
// result. view_apply calls it after the last sample, on the thread that applies the view.
#pragma once

#include "profile/model/copy.h"
#include "profile/view/selection.h"

void view_tables_copy(struct selection *selection, struct copier *copier);
