// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Describes where a JVM's garbage collector records which objects are alive and where they go.
// user/runtime/hotspot/collector.c fills it in, and bpf/live.bpf.c follows sampled objects by it.
// Members are addresses in the JVM, or 0, unless they say otherwise.
#pragma once

#include <linux/types.h>

#define MAX_COLLECTORS 1024

// The moments of a collection that have breakpoints. A breakpoint's cookie holds its step in
// `klass_argument`.
enum collector_step {
	// Serial, Parallel and G1 have found all live objects and tell a GCTracer so. The class of
	// that tracer decides which of the next three steps this is.
	STEP_TRACED,
	STEP_COPIED,	  // the young survivors have been copied
	STEP_FULL_MARKED, // the whole heap is marked, and is about to be compacted
	STEP_MARKED,	  // objects from before the concurrent marking are marked
	STEP_MARKING_BEGINS,
	// The threads' roots are being visited. After STEP_FULL_MARKED, that is to adjust them, so
	// each object has a new address and none has moved yet.
	STEP_ROOTS,
	STEP_EVACUATED, // Shenandoah is about to free the regions that it has emptied
	STEP_ENDED,
	STEP_Z_MARKED,
	STEP_Z_RELOCATED,
};

// One bit, or a pair of them, for each place where an object can start.
struct mark_bitmap {
	// The address of the bits is at `map` or, if there is a `holder`, at *holder + map.
	__u64 holder, map;
	__u64 width; // in bits
};

struct collector_config {
	__u64 heap_start, heap_size;
	__u64 young_start, young_size; // where the young generation is one range
	// The vtables of the GCTracer classes. A full collection sets its marks either in the
	// bitmap or in the objects' headers.
	__u64 young_tracer, concurrent_tracer, bitmap_tracer, header_tracer;
	struct mark_bitmap bitmap;

	__u64 regions;	    // the table of regions, biased so that address >> shift is its index
	__u64 affiliations; // Shenandoah's generation of each region, biased likewise
	__u64 global_generation; // the vtable of the generation that also marks old regions
	__u32 region_shift;
	__u32 region_top, region_state; // offsets; `region_state` is 0 if there is none
	__u32 trash_state;

	// Up to JDK 22, Parallel computes new addresses from these instead of storing them.
	__u64 summary_regions, end_bits;
	__u64 self_forwarded_bit; // in an object's first word
	// From JDK 24 on, a full collection stores a word offset in these bits of the first word.
	__u64 forwarding_mask;
	__u64 moves_concurrently; // a flag

	struct {
		__u64 pages;	      // a ZPage for every 2 MiB
		__u64 generations[2]; // young and old
		__u64 sequence;	      // the number of the cycle, if there is one generation
		// Offsets in a ZPage
		__u16 page_sequence, page_start, marked_sequence, live_segments, bitmap;
		__u16 has_size; // its start is followed by its size instead of its end
		__u16 unused[2];
	} zgc;

	// BPF writes these two flags.
	__u32 awaits_roots;
	__u32 has_compacted;
};
