// Knows by name the classes in which OpenTelemetry, Logback and Log4j keep a thread's context, and
// notices when a JVM loads one. Everything that depends on a version of those libraries is in the
// table of context_classes.c. Only context_config.c calls it, on the capture thread.
#pragma once

#include "bpf/abi/context.h"
#include "runtime/hotspot/subclasses.h"

// What a class is needed for, if BPF does not recognise its instances.
enum class_role {
	ROLE_NONE,
	ROLE_PARENT,	    // only its subclasses matter
	ROLE_TRACE_STORAGE, // its static field is the ThreadLocal of OpenTelemetry's context
	ROLE_LOG_FACADE,    // its static field is an adapter, which has the logger's ThreadLocal
	ROLE_LOCAL_MAP,
	ROLE_LOCAL_ENTRY,
	ROLE_LOCAL,
	ROLE_REFERENCE,
	ROLE_HASH_NODE,
	ROLE_BYTES,
	ROLE_CHARS,
};

struct found_class {
	uint64_t klass;
	uint64_t name; // its Symbol, which tells whether another class has taken its address
	enum class_role role;
	union context_class layout; // the offsets of its fields; for a role, they may be static
	bool is_broken;		    // it lacks a field, so its version is not supported
	bool is_of_jdk;
	const char *pattern;
};

// Zero-initialise it, and set `wants_logging`.
struct context_classes {
	bool wants_logging;
	VEC(struct found_class) found; // in the order in which they were found
	VEC(struct subclass_cursor) cursors;
	bool has_library; // `found` has or had a ROLE_TRACE_STORAGE or a ROLE_LOG_FACADE
};

// Adds the classes that were loaded since the last call, and returns whether there were any.
bool context_classes_update(struct context_classes *classes, const struct heap *heap);
void context_classes_clear(struct context_classes *classes);

// Returns the ThreadLocal in which an adapter of a logging library keeps its maps, or 0.
uint64_t context_adapter_local(struct heap *heap, uint64_t adapter);
// Returns whether an adapter of this class keeps nothing itself, so that there is nothing to miss.
bool context_adapter_is_empty(const char *class_name);
