// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Lists the features of BPF that a supported kernel (Linux 5.10 or later) may lack. The loader
// probes for them, and tells the programs in `settings.lacks`. bpf/compat.h has the replacements.
#pragma once

enum kernel_feature {
	FEATURE_CURRENT_TASK = 1 << 0,	    // bpf_get_current_task_btf
	FEATURE_ATOMICS = 1 << 1,	    // those that return a value
	FEATURE_POINTER_ARGUMENTS = 1 << 2, // of global functions
	FEATURE_TASK_STORAGE = 1 << 3,
	FEATURE_TASK_REGISTERS = 1 << 4, // bpf_task_pt_regs
	FEATURE_COOKIES = 1 << 5,
	FEATURE_LOOP = 1 << 6,
	FEATURE_SPARSE_MAPS = 1 << 7, // hash maps without preallocation, in perf programs
	FEATURE_SNPRINTF = 1 << 8,
};

// The keys of the map `relayed_cookies`.
enum relay_kind {
	RELAY_PERF_EVENT,
	RELAY_PROBE,
	RELAY_KIND_COUNT
};
