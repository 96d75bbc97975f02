// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Makes each WALK_ROUTINE of the unwinder a global BPF function. Only bpf/stacks.bpf.c includes it,
// before the unwinder itself.
#pragma once

#include "bpf/abi/tables.h"
#include "bpf/sample.h"

struct walk_env {
	struct walk *walk;
	const struct process_tables *tables;
	__u32 slot; // of the scratch space that holds `walk`
};

#ifdef COMPAT
// A routine takes no pointer, so it finds the tables beside its scratch space. One copy for each
// walk costs less than a hash lookup for each call.
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1); // set by the loader
	__type(key, __u32);
	__type(value, struct process_tables);
} walked_tables SEC(".maps");

#define ROUTINE_PARAMETERS __u32 slot
#define ROUTINE_ARGUMENTS(env) (env)->slot
#define ROUTINE_TABLES bpf_map_lookup_elem(&walked_tables, &(__u32){slot})
#else
#define ROUTINE_PARAMETERS __u32 slot, const struct process_tables *given
#define ROUTINE_ARGUMENTS(env) (env)->slot, (env)->tables
#define ROUTINE_TABLES given
#endif

// Call it before the first routine of a walk.
INLINE void walk_share_tables(const struct walk_env *env)
{
#ifdef COMPAT
	bpf_map_update_elem(&walked_tables, &(__u32){env->slot}, env->tables, BPF_ANY);
#endif
}

// A global function cannot be given a pointer to memory whose size is set at load time, so it
// looks the walk up again.
#define WALK_ROUTINE(name, argument) \
	INLINE __u64 name##_body(const struct walk_env *env, __u64 argument); \
	__noinline __u64 name##_routine(ROUTINE_PARAMETERS, __u64 value) \
	{ \
		struct scratch *scratch = bpf_map_lookup_elem(&scratches, &(__u32){slot}); \
		OPAQUE(value); /* or clang leaves a pointer in an unused argument, which is \
				  refused */ \
		if (!scratch) \
			return 0; \
		const struct process_tables *tables = ROUTINE_TABLES; \
		if (!tables) \
			return 0; \
		return name##_body(&(struct walk_env){(void *)scratch->walk, tables, slot}, \
				   value); \
	} \
	INLINE __u64 name(const struct walk_env *env, __u64 value) \
	{ \
		return name##_routine(ROUTINE_ARGUMENTS(env), value); \
	} \
	INLINE __u64 name##_body(const struct walk_env *env, __attribute__((unused)) __u64 argument)
