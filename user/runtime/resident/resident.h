// Reads the event `rss`: the resident memory of any process, by kind. The table of level readers
// calls it, on any thread.
#pragma once

#include "runtime/level.h"

extern const struct level_reader resident_reader;
