// Collects what the unwinder has to know about a JVM, from its tables and from its generated code.
// java.c calls it for BPF and dump.c for a walk in user space, on the thread that owns the JVM's
// handle.
#pragma once

#include "bpf/abi/hotspot.h"
#include "symbolizer/hotspot/code.h"

// While `ret->starting` is set, the JVM is still generating code that this describes: read again.
void walk_config_read(const struct code_cache *cache, struct hotspot_config *ret);
