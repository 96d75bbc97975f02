// Finds the stacks of a process's threads, without stopping any. The reader of `rss` calls it, on
// any thread.
#pragma once

#include "runtime/resident/areas.h"

void stacks_claim(struct areas *areas);
