// Finds out which features of BPF this kernel lacks, by trying them, because distributions backport
// them singly. The capture's set-up, `smolder list` and `smolder doctor` call it. It keeps no
// state, so any thread may.
#pragma once

#include "base/error.h"
#include "bpf/abi/features.h"

#include <stddef.h>
#include <stdint.h>

struct feature {
	enum kernel_feature bit;
	const char *name;	 // in SMOLDER_KERNEL_LACKS
	const char *absence;	 // "this kernel lacks ..."
	const char *since;	 // the first upstream release that has it
	const char *replacement; // what Smolder does without it, and what that costs
	bool (*is_present)(void);
};

// The features, oldest first.
extern const struct feature kernel_features[];
extern const size_t kernel_feature_count;

// Sets the bits of the features that are missing, or that SMOLDER_KERNEL_LACKS names. It fails on a
// kernel that is too old for any recording. Without the privileges for BPF, it reports no feature
// as missing.
MUST_CHECK struct error *features_find_lacks(uint32_t *ret);

// Returns the newest feature among these bits, or NULL if there is none.
const struct feature *features_newest(uint32_t bits);

// Refuses `what`, such as "record 'live'", if it needs one of the features in `lacks`.
MUST_CHECK struct error *features_require(uint32_t lacks, uint32_t needs, const char *what);

// Returns whether maps count against `ulimit -l`, as they do before Linux 5.11.
bool features_maps_lock_memory(void);
