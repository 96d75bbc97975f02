// Lists the routines that HotSpot generates into a few large blobs: the call stub, array copies,
// and intrinsics such as sha256_implCompress. names.c and the configuration of the unwinder call
// it, on the thread that owns the JVM's handle.
#pragma once

#include "base/vec.h"
#include "symbolizer/hotspot/hotspot.h"

struct stub {
	uint64_t start, end;
	char name[64];
};

// A zero-initialised list is empty.
struct stubs {
	VEC(struct stub) list;
	uint64_t root; // the address of the JVM's pointer to the newest one
	uint64_t newest;
};

// Adds the stubs that the JVM has generated since the last call. It finds none in an unknown
// layout.
void stubs_update(struct stubs *stubs, const struct hotspot *jvm);
// Returns NULL if no stub covers the address. The result is valid until the next update.
const struct stub *stubs_find(const struct stubs *stubs, uint64_t address);

static inline void stubs_clear(struct stubs *stubs)
{
	VEC_FREE(&stubs->list);
}
#define cleanup_stubs_clear stubs_clear
