// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Defines the map in which the loader publishes the mappings and the runtime of each followed
// process. The programs that walk stacks or read Java objects look their process up here.
#pragma once

#include "bpf/abi/tables.h"
#include "bpf/thread.h"

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 8192);
	__type(key, __u32); // pid
	__type(value, struct process_tables);
} processes __weak SEC(".maps");
