// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Defines the state that the HotSpot step keeps during one walk. It is part of `struct walk`.
#pragma once

#include "bpf/abi/stack.h"

#include <stdbool.h>

// How to get from a frame of generated code to its caller.
enum java_how {
	JAVA_BAD,
	JAVA_SIZED,	  // the caller's sp is `bytes` up, above its pc and its fp
	JAVA_SIZED_NO_FP, // likewise, but its fp is still in the register
	JAVA_STUB,	  // it may or may not have a frame record
	JAVA_INTERPRETED,
	JAVA_ENTERING,	  // the interpreter is moving the arguments
	JAVA_ADAPTER,	  // likewise, on the way into the interpreter or out of it
	JAVA_LEAVING,	  // the interpreter has removed its frame
	JAVA_DEOPTIMISED, // the true pc is `bytes` up
	JAVA_CALL_STUB,	  // native code called Java
	JAVA_UPCALL,	  // likewise, through the foreign function API
	JAVA_CONTINUATION,
};

// A rule packs `bytes` into its high bits, then these flags, and an enum java_how into its low
// byte.
#define JAVA_RULE(how, bytes) ((__u64)(bytes) << 16 | (how))
#define JAVA_HOW(rule) ((rule)&0xff)
#define JAVA_BYTES(rule) ((rule) >> 16)
#define JAVA_AFTER_CALL 0x100	 // the pc can be a return address
#define JAVA_NATIVE_CALLER 0x200 // the caller is no generated code
#define JAVA_TRAMPOLINE 0x400	 // part of the caller's call, and no frame of its own
#define JAVA_TOP 0x800		 // no Java frame came before this one; never cached

// The topmost Java frame can have words pushed that no table knows of, so its caller is a guess.
// If the walk then fails, it comes back here and tries each word further up.
struct java_guess {
	__u64 slot, last_slot; // return addresses yet to try; both 0 once confirmed
	__u64 fp;	       // the caller's; 0 if it is next to the return address
	__u64 hash;
	__u32 depth;
	bool searching;
	bool unchecked; // the next frame is the guessed one
};

struct hotspot_walk {
	struct java_anchor anchor; // of the Java frames that come after the present native ones
	struct java_guess guess;
	__u64 continuation;
	__u64 epoch;	 // cache entries of another epoch are checked again
	bool in_java;	 // the last step was over generated code
	bool java_only;	 // native frames are skipped
	bool past_first; // the thread's first Java frame was walked
	// Scratch space from here on.
	__u64 found[3]; // of the last lookup
#ifdef ARCH_ARM64
	__u32 instructions[16];
#endif
	__u64 header[BLOB_HEADER_WORDS];
};
