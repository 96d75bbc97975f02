// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Samples allocations that do not fit their thread's buffer (TLAB). One that gets a new buffer
// weighs as much as the buffer, and so stands for all that will be allocated in it.
//
// Where libjvm has symbols, its AllocTracer is told the class and the weight. Else two probes
// share the work: the runtime entry that compiled code calls knows the object, and the heap's
// allocate_new_tlab, if the entry goes on to call that, knows the rest of the weight.

#include "bpf/object.h"
#include "bpf/probe.h"

// The runtime's frames between the two take less than this.
#define MAX_RUNTIME_STACK 2048

struct slow_allocation {
	__u64 klass, size, sp;
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct slow_allocation);
} slow_allocations SEC(".maps");

INLINE __u64 stack_pointer(void *ctx)
{
#ifdef ARCH_ARM64
	return ((const struct user_pt_regs *)ctx)->sp;
#else
	return ((const struct pt_regs *)ctx)->sp;
#endif
}

// These two are global so that the verifier checks each once, and not for each choice of arguments.
int sample_allocation(__u64 cookie_bits, __u64 klass, __u64 weight);
int sample_slow_path(__u64 cookie_bits, __u64 klass, __u64 size, __u64 sp);

__noinline int sample_allocation(__u64 cookie_bits, __u64 klass, __u64 weight)
{
	if (weight)
		probe_sample(0, (union probe_cookie){.bits = cookie_bits}, weight, klass);
	return 0;
}

__noinline int sample_slow_path(__u64 cookie_bits, __u64 klass, __u64 size, __u64 sp)
{
	union probe_cookie cookie = {.bits = cookie_bits};
	struct task_struct *task = bpf_get_current_task_btf();
	const struct thread *thread = thread_of(task);
	const struct heap_layout *heap = thread ? heap_of(thread) : 0;
	struct slow_allocation *last = heap ? bpf_task_storage_get(&slow_allocations, task, 0,
								   BPF_LOCAL_STORAGE_GET_F_CREATE)
					    : 0;
	if (!last)
		return 0;
	if (cookie.kind != PROBE_TLAB) {
		// A negative length is about to throw.
		__s32 length = cookie.kind == PROBE_ARRAY ? (__s32)size : 0;
		size = length < 0
			       ? 0
			       : heap_object_size(user_word(klass + heap->layout_helper), length);
		*last = (struct slow_allocation){klass, size, sp};
		return sample_allocation(cookie_bits, klass, size);
	}
	size *= 8;
	bool continues = last->sp - sp < MAX_RUNTIME_STACK && last->size <= size;
	last->sp = 0;
	return continues ? sample_allocation(cookie_bits, last->klass, size - last->size)
			 : sample_allocation(cookie_bits, KLASS_UNKNOWN, size);
}

SEC("kprobe")
int on_allocation(void *ctx)
{
	union probe_cookie cookie = probe_cookie_of(ctx);
	__u64 klass = probe_argument(ctx, cookie.klass_argument);
	__u64 size = probe_argument(ctx, cookie.size_argument);
	if (cookie.kind == PROBE_TRACER)
		return sample_allocation(cookie.bits, klass, size);
	return sample_slow_path(cookie.bits, klass, size, stack_pointer(ctx));
}
