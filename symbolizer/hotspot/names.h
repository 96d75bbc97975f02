// Names the frames of one JVM, and caches up to a few megabytes of what it has read. Code that was
// unloaded or replaced gets its own name or none, and never the name of the code that took its
// place. The HotSpot runtime calls it, on the thread that owns the JVM's handle.
#pragma once

#include "symbolizer/hotspot/method.h"
#include "symbolizer/hotspot/nmethod.h"

enum java_tier {
	TIER_INTERPRETED,
	TIER_C1,
	TIER_C2,
	TIER_NATIVE_WRAPPER,
	TIER_INLINED,
};

struct java_frame {
	const struct java_method *method;
	uint32_t line; // or 0
	enum java_tier tier;
};

struct java_names;

// The JVM's handle must outlive the result.
struct java_names *java_names_create(const struct code_cache *cache);
void java_names_destroy(struct java_names *names);
DEFINE_CLEANUP(java_names_destroy, struct java_names *)

// The results of these functions are valid until the next call.

// Gives the compiled method at `pc`, and then the methods inlined there. Returns how many, or 0 if
// the code is gone.
size_t java_names_compiled(struct java_names *names, uint64_t nmethod, uint32_t compile_id,
			   uint64_t pc, struct java_frame frames[MAX_SCOPES]);
// Returns false if the address no longer holds a method of this identity.
bool java_names_interpreted(struct java_names *names, uint64_t method, uint32_t identity,
			    uint32_t bytecode_index, struct java_frame *ret);
// Returns the name of other generated code, or NULL.
const char *java_names_stub(struct java_names *names, uint64_t pc);
