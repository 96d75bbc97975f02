// Holds all that is known about one JVM: how to walk its frames, and what its frames, classes and
// threads are called. The HotSpot runtime calls it on the capture thread, and `smolder threads` and
// `smolder doctor` on the main thread.
#pragma once

#include "base/error.h"
#include "bpf/abi/stack.h"
#include "profile/model/profile.h"
#include "runtime/hotspot/dump.h"

#include <sys/types.h>

struct java;

// The process must have mapped a libjvm.so, and may be at any stage of its start. This reads
// nothing yet. With `lines` its frames get their source lines.
struct java *java_create(pid_t pid, bool lines);
void java_destroy(struct java *java);
DEFINE_CLEANUP(java_destroy, struct java *)

// Fills `config` once the JVM has started far enough to be walked. Until then, or if the JVM has
// exited, it sets `*starting`, and the caller tries again every few milliseconds and before each
// walk in user space. An error is final, and says why this JVM cannot be read. After a success, the
// caller goes on calling while `*starting` stays set, and publishes each changed config. A config
// whose `code_end` is not 0 can be walked.
MUST_CHECK struct error *java_configure(struct java *java, struct hotspot_config *config,
					bool *starting);

// Appends the frames, root first, that a raw frame of one of HotSpot's kinds stands for. `names`
// is the same profile in every call, until java_forget_names.
void java_name_frame(struct java *java, const struct raw_frame *raw, struct profile *names,
		     struct u32_vec *frames);
void java_forget_names(struct java *java);

// Returns the name of the class at this Klass address as the JVM spells it, or NULL. The caller
// frees it.
char *java_class_name(struct java *java, uint64_t klass);
// Returns the JavaThread of a thread, or 0. `address` is its hotspot_thread.address, or 0.
uint64_t java_find_thread(struct java *java, uint64_t address, pid_t inner_tid);

// Returns NULL until the JVM can be read.
const struct hotspot *java_jvm(struct java *java);
// Returns NULL until the JVM's objects can be read.
struct heap *java_heap(struct java *java);

// Returns whether the JVM has ever made a virtual thread. Until it has, each call takes four reads.
bool java_has_virtual_threads(struct java *java);
// Returns NULL if the JVM has no virtual threads, or they cannot be read.
struct virtual_objects *java_virtual_objects(struct java *java);

// It does not need java_configure. The frames are for java_name_frame.
MUST_CHECK struct error *java_dump_threads(struct java *java, uint32_t max_depth,
					   struct thread_dump *ret);

// Returns the value of PROPERTY_JVM, such as "HotSpot 8u472-b08". The caller frees it.
char *java_release_name(const struct hotspot *jvm);
// Sets PROPERTY_JVM and PROPERTY_APPROXIMATE_LEAVES, and warns of each part that the JVM lacks.
void java_describe(struct java *java, struct profile *profile);

// While this is on, each page of the JVM is read only once, which makes many small reads about one
// sleeping thread cheap. It accepts NULL.
void java_keep_pages(struct java *java, bool keep);
