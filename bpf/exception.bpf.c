// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Samples the exceptions that a JVM creates. The program runs at a breakpoint on the entry of
// JVM_FillInStackTrace(JNIEnv *, jobject throwable), in the thread that creates the exception.

#include "bpf/object.h"
#include "bpf/probe.h"

SEC("kprobe")
int on_exception(void *ctx)
{
	const struct thread *thread = thread_of(current_task());
	const struct heap_layout *heap = thread ? heap_of(thread) : 0;
	// The handle points into the caller's frame, where even ZGC keeps plain addresses.
	__u64 klass = heap ? object_klass(heap, user_word(probe_argument(ctx, 1))) : KLASS_UNKNOWN;
	probe_sample(0, probe_cookie_of(ctx), 1, klass);
	return 0;
}
