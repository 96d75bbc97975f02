// Copies a compiled method's debug information, which says what is inlined at each pc. names.c and
// perf_map.c call it, on the thread that owns the JVM's handle.
#pragma once

#include "base/vec.h"
#include "symbolizer/hotspot/code.h"

// A record covers the code after the previous record, up to and including `offset`.
struct pc_record {
	uint32_t offset; // from the code's start
	uint32_t scope;
};

struct nmethod {
	uint64_t address, code_start;
	uint32_t body_start; // the offset at which its prologue ends
	uint32_t compile_id;
	int tier;		       // 1 to 3: C1; 4: C2; 0: the wrapper of a native method
	uint64_t method;	       // the Method that was compiled
	uint64_t metadata;	       // the address of the array that scopes index
	VEC(struct pc_record) records; // rising
	struct byte_vec scopes;
	int unsigned5_bias;
};

// Returns NULL if the blob is not an nmethod, or is dead or dies meanwhile.
struct nmethod *nmethod_read(const struct code_cache *cache, const struct blob *blob);
void nmethod_destroy(struct nmethod *nmethod);
DEFINE_CLEANUP(nmethod_destroy, struct nmethod *)

// While this returns true, the methods that the nmethod names are loaded.
bool nmethod_is_alive(const struct code_cache *cache, const struct nmethod *nmethod);

#define MAX_SCOPES 128

struct scope {
	uint64_t method_slot; // the address of the pointer to its Method
	uint32_t bytecode_index;
};

// Gives the methods that run at a pc, innermost first. Returns how many, or 0 where nothing is
// recorded.
size_t nmethod_scopes(const struct nmethod *nmethod, uint64_t pc, struct scope scopes[MAX_SCOPES]);
