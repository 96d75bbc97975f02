// Writes a JVM's code cache as a perf map, with methods spelled as perf-map-agent spells them:
// Lpkg/Class;::name. `smolder perfmap` calls it, on the main thread.
#pragma once

#include "symbolizer/hotspot/code.h"

// Returns the number of lines. With `unfold`, a method has a line for each run of code that it has
// inlined, named "outer->inner".
size_t perf_map_write(const struct code_cache *cache, bool unfold, FILE *out);
