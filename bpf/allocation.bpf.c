// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Samples allocations that do not fit their thread's buffer (TLAB). An allocation that gets a new
// buffer weighs as much as the buffer, and so stands for all that will be allocated in it. The
// programs run at breakpoints in libjvm, in the allocating thread.
//
// Where libjvm has symbols, its AllocTracer is told the class and the weight. Otherwise two probes
// share the work: the runtime entry that compiled code calls knows the object, and the heap's
// allocate_new_tlab, if the entry goes on to call that, adds the rest of the weight. That function
// is told only what is asked for, and G1 may grant less, or nothing. So the weight is the size of
// the buffer that was just used up. A thread's first request stands for its last buffer.

#include "bpf/object.h"
#include "bpf/probe.h"

// HotSpot's frames between the two probes take less stack than this.
#define MAX_RUNTIME_STACK 2048

struct slow_allocation {
	__u64 klass, size, sp;
	__u64 full_buffer; // its size
	bool knows_buffer;
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct slow_allocation);
} slow_allocations SEC(".maps");

// Java code can fill 20,000 buffers a second, and a walk for each buffer would slow it by 5%.
#define MIN_SAMPLE_GAP_NS 1000000
#define RATE_PERIOD_NS (16 * MIN_SAMPLE_GAP_NS)
#define MAX_INTERVAL_BYTES (1 << 30)

struct allocation_rate {
	__u64 since_ns, bytes;
	__u64 bytes_per_gap; // in the period before
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct allocation_rate);
} allocation_rates SEC(".maps");

// Returns the interval at which this CPU would take a sample every MIN_SAMPLE_GAP_NS. Samples weigh
// the interval that they were drawn with, so totals stay true whatever this gives.
__noinline int affordable_interval(__u64 weight)
{
	struct allocation_rate *rate = bpf_map_lookup_elem(&allocation_rates, &(__u32){0});
	if (!rate)
		return 0;
	__u64 now_ns = bpf_ktime_get_ns(), elapsed_ns = now_ns - rate->since_ns;
	if (elapsed_ns > RATE_PERIOD_NS)
		*rate = (struct allocation_rate){now_ns, 0,
						 rate->bytes / (elapsed_ns / MIN_SAMPLE_GAP_NS)};
	rate->bytes += weight;
	return rate->bytes_per_gap < MAX_INTERVAL_BYTES ? (int)rate->bytes_per_gap
							: MAX_INTERVAL_BYTES;
}

// Compiled code keeps its JavaThread in a register.
INLINE __u64 java_thread_register(void *ctx)
{
#ifdef ARCH_ARM64
	return ((const struct user_pt_regs *)ctx)->regs[28];
#else
	return ((const struct pt_regs *)ctx)->r15;
#endif
}

int note_full_buffer(__u64 java_thread);
__noinline int note_full_buffer(__u64 java_thread)
{
	struct task_struct *task = current_task();
	const struct thread *thread = thread_of(task);
	const struct heap_layout *heap = thread ? heap_of(thread) : 0;
	struct slow_allocation *last = task_value_find(&slow_allocations, task);
	if (!heap || !last)
		return 0;
	__u64 size = user_word(java_thread + heap->buffer_end) -
		     user_word(java_thread + heap->buffer_start);
	last->full_buffer = size;
	last->knows_buffer = heap->buffer_end && size < MAX_INTERVAL_BYTES;
	return 0;
}

// These two functions are global so that the verifier checks each once, and not for each choice of
// arguments.
int sample_allocation(__u64 cookie_bits, __u64 klass, __u64 weight);
int sample_slow_path(__u64 cookie_bits, __u64 klass, __u64 size, __u64 sp);

__noinline int sample_allocation(__u64 cookie_bits, __u64 klass, __u64 weight)
{
	union probe_cookie cookie = {.bits = cookie_bits};
	probe_sample(0, allocation_widen(cookie, weight), weight, klass);
	return 0;
}

__noinline int sample_slow_path(__u64 cookie_bits, __u64 klass, __u64 size, __u64 sp)
{
	union probe_cookie cookie = {.bits = cookie_bits};
	struct task_struct *task = current_task();
	const struct thread *thread = thread_of(task);
	const struct heap_layout *heap = thread ? heap_of(thread) : 0;
	struct slow_allocation *last = heap ? task_value_add(&slow_allocations, task) : 0;
	if (!last)
		return 0;
	if (cookie.kind != PROBE_TLAB) {
		// With a negative length, the JVM is about to throw an exception.
		__s32 length = cookie.kind == PROBE_ARRAY ? (__s32)size : 0;
		size = length < 0 ? 0
				  : heap_object_size(heap, user_word(klass + heap->layout_helper),
						     length);
		last->klass = klass;
		last->size = size;
		last->sp = sp;
		return sample_allocation(cookie_bits, klass, size);
	}
	size *= 8;
	bool continues = last->sp - sp < MAX_RUNTIME_STACK && last->size <= size;
	last->sp = 0;
	if (continues && last->knows_buffer)
		size = last->full_buffer > last->size ? last->full_buffer : last->size;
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
	if (cookie.kind != PROBE_TLAB)
		note_full_buffer(java_thread_register(ctx));
	return sample_slow_path(cookie.bits, klass, size, probe_stack_pointer(ctx));
}
