// Works out where the threads of one JVM keep their contexts, as the libraries get loaded, and
// describes that for bpf/abi/context_read.h. The HotSpot runtime calls it on the capture thread.
#pragma once

#include "bpf/abi/runtime.h"
#include "profile/model/profile.h"
#include "runtime/hotspot/heap.h"

struct context_finder;

// `keys` are those of the logging context that the user has named, in ASCII. Without any, the
// logging libraries are not looked at. The strings must outlive the finder.
struct context_finder *context_finder_create(pid_t pid, const struct string_vec *keys);
void context_finder_destroy(struct context_finder *finder);

// Returns whether the config has changed. What cannot be read leaves a warning in `notes`.
bool context_finder_update(struct context_finder *finder, struct heap *heap, struct profile *notes);
// Returns NULL while the JVM has no library that gives its threads a context.
const union runtime_context_config *context_finder_config(const struct context_finder *finder);
// Returns whether there is a config, or a library has been found and a collection has delayed the
// config.
bool context_finder_expects_contexts(const struct context_finder *finder);
