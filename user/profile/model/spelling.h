// Gives Java names one spelling, whatever their source, so that profiles merge across tools and
// runs. Runtimes, readers and views call it, from any thread. The caller frees what it returns.
#pragma once

#include "profile/model/profile.h"

// java/lang/Thread.run, from a class with dots or slashes. Generated classes lose their per-run
// parts: Cart$$Lambda$7/0x00007f12 becomes Cart$$Lambda.
char *spelling_method(const char *class_name, const char *method);

// For a FRAME_CLASS: java.lang.String or byte[], from java/lang/String or [B.
char *spelling_class(const char *class_name);

// Appends to `frames`, root first, what a perf map calls `name`: "int W.outer(int)",
// "Lpkg/Class;::method", "a->b" (b inlined in a), or the name of a stub or of another runtime's
// code.
void spelling_add_jit_frames(struct profile *profile, const char *name, struct u32_vec *frames);

// The pool of a thread: its name with N for each number, hex id and UUID, as in pool-N-thread-N.
char *spelling_pool(const char *thread_name);
// By the pool label, else by the thread label; NULL if there is neither.
char *spelling_pool_of(const struct profile *profile, uint32_t labels);

// Thread.run, from java/lang/Thread.run. Unlike the others, this points into `name`.
const char *spelling_without_package(const char *name);
