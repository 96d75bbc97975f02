// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What the loader tells the unwinder about a HotSpot JVM, and the raw frames that it gets back.
#pragma once

#include "bpf/abi/heap.h"

// All zero for a process that is no JVM. At most 900 bytes, so that `struct process_tables`
// fits a page.
struct hotspot_config {
	__u64 code_start, code_end;
	struct heap_layout heap;
};

// What is read from the JavaThread at the moment of the sample.
struct hotspot_thread {
	__u64 address; // or 0
};
