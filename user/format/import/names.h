// Makes frames for formats that give only a name, and tells the kind of a frame from how its name
// looks. The readers call it, on the thread that runs the import.
#pragma once

#include "format/import/span.h"
#include "profile/model/profile.h"

// Removes the suffixes of folded stacks (_[k], _[j], _[i], _[0], _[1]), which give the frame's
// kind, and spells Java names as profile/model/spelling.h does. Other names stay as they are.
struct frame frame_from_name(struct profile *profile, struct span name);

// Moves the parameter list of a C++ name into the signature.
void frame_split_parameters(struct profile *profile, struct frame *frame);

// Makes the frame of a Java method. The name of its class may have dots or slashes.
struct frame frame_from_method(struct profile *profile, struct span class_name, struct span method,
			       enum frame_kind kind);

// Appends the frames, root first, for perf's name of JIT code. That is a name from a perf map, or
// one that `perf inject --jit` recorded, demangled or not.
void frames_add_jit(struct profile *profile, const char *name, struct u32_vec *frames);

// Makes the frame of an address without a symbol: [libfoo.so], or [unknown] if `library` is empty.
struct frame frame_from_library(struct profile *profile, struct span library);

// Returns the name of the file, without its folder and without "(deleted)".
struct span library_from_path(struct span path);
