// Gives Java names one spelling, whatever their source, so that profiles merge across tools and
// runs. Runtimes, readers and views call it, from any thread. The caller frees the strings that
// these functions return.
#pragma once

#include "profile/model/profile.h"

// Returns a name such as java/lang/Thread.run, from a class with dots or slashes. Generated classes
// lose the parts that differ from run to run: Cart$$Lambda$7/0x00007f12 becomes Cart$$Lambda.
char *spelling_method(const char *class_name, const char *method);

// Returns the name of a FRAME_CLASS: java/lang/String becomes java.lang.String, and [B becomes
// byte[].
char *spelling_class(const char *class_name);

// Appends to `frames`, root first, what a perf map calls `name`: "int W.outer(int)",
// "Lpkg/Class;::method", "a->b" (b inlined in a), or the name of a stub or of another runtime's
// code.
void spelling_add_jit_frames(struct profile *profile, const char *name, struct u32_vec *frames);

// Returns the pool of a thread, which is its name with N for each number, hex id and UUID, as in
// pool-N-thread-N.
char *spelling_pool(const char *thread_name);
// Returns the pool that the label `pool` names, or else the pool of the label `thread`, or else
// NULL.
char *spelling_pool_of(const struct profile *profile, uint32_t labels);

// Turns java/lang/Thread.run into Thread.run. The result points into `name`, so do not free it.
const char *spelling_without_package(const char *name);
