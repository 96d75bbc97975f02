// Turns the raw frames of a walk through a JVM into the frames of a profile. java.c calls it for
// each raw frame that it has not seen before, on the thread that owns the JVM's handle.
#pragma once

#include "base/map.h"
#include "bpf/abi/stack.h"
#include "profile/model/profile.h"
#include "runtime/messages.h"
#include "symbolizer/hotspot/names.h"

#define MARKER_HEAP_GAP MARKER_GAP_PREFIX "frames in the heap]"

// Appends the frames, root first, that a raw frame of one of HotSpot's kinds stands for. If its
// code is gone, that is one [unknown], and the result is false. `known` remembers the frames of
// methods, and has to be cleared whenever `profile` is another.
bool java_frames_add(struct java_names *names, const struct raw_frame *raw, bool lines,
		     struct profile *profile, struct map *known, struct u32_vec *frames);
