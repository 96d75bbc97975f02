// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Reads the Python frames of the current thread. Every program that takes samples has this code,
// whatever it profiles, so it is written to give the verifier little to do.

#include "bpf/side_stack.h"

struct python_env {
	struct python_reader *reader;
	struct side_stack *side;
};

INLINE bool python_read(const struct python_env *env, void *to, __u32 size, __u64 address)
{
	(void)env;
	return !bpf_probe_read_user(to, size, (const void *)address);
}

#include "bpf/unwind/python.h"

__noinline int python_take_step(__u32 slot)
{
	struct scratch *scratch = bpf_map_lookup_elem(&scratches, &slot);
	return scratch && python_step(&(struct python_env){&scratch->python, &scratch->side});
}

// Linux 5.10 has no bpf_loop. The verifier follows each round of a plain loop, but a global
// function only once, so three short loops cost it far less than one long one.
#define ROUNDS 16
_Static_assert(ROUNDS *ROUNDS *ROUNDS == PYTHON_MAX_STEPS, "the loader takes as many steps");

#define REPEAT(linkage, name, inner) \
	linkage int name(__u32 slot) \
	{ \
		_Pragma("nounroll") for (int i = 0; i < ROUNDS; i++) if (!inner(slot)) return 0; \
		return 1; \
	}

REPEAT(__noinline, python_take_few_steps, python_take_step)
REPEAT(__noinline, python_take_many_steps, python_take_few_steps)
// One more call would be the ninth nested call from the allocation probe, and older kernels allow
// eight.
REPEAT(INLINE, python_take_all_steps, python_take_many_steps)

__noinline int python_read_frames(__u32 slot, __u64 thread_pointer)
{
	struct scratch *scratch = bpf_map_lookup_elem(&scratches, &slot);
	return scratch &&
	       python_begin(&(struct python_env){&scratch->python, &scratch->side},
			    thread_pointer) &&
	       python_take_all_steps(slot);
}
