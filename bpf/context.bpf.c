// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Compiles bpf/abi/context_read.h for BPF, where it reads the memory of the current process. Its
// routines are global functions, which the verifier checks once however often they are called.

#include "bpf/context.h"

#include "bpf/object.h"

#define CONTEXT_ROUTINE __noinline
// The verifier skips the code for the parts that are not wanted, which shortens Smolder's start.
#define CONTEXT_PARTS settings.context_parts

// See object_word for why ZGC with one generation needs up to three more tries.
INLINE bool context_copy(CONTEXT_PARAMETERS, void *to, __u32 size, __u64 address)
{
	(void)reader;
	const struct zgc_layout *zgc = &config->heap.zgc;
	if (!bpf_probe_read_user(to, size, (const void *)address))
		return true;
	if (!zgc->bad_mask || zgc->generational || address <= zgc->offset_mask)
		return false;
	for (int view = 0; view < 3; view++) {
		__u64 alias = zgc->new_base >> view | (address & zgc->offset_mask);
		if (!bpf_probe_read_user(to, size, (const void *)alias))
			return true;
	}
	return false;
}

INLINE __u64 context_load(CONTEXT_PARAMETERS, __u64 reference, __u32 size)
{
	(void)reader;
	return object_load(&config->heap, reference, size);
}

#include "bpf/abi/context_read.h"
