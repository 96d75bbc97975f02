// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Follows sampled objects through garbage collections. Each sample of an allocation takes a slot
// with its object's address. At a few moments of each collection, a breakpoint makes the
// collector's own thread go through the slots, free those of dead objects and update the addresses
// of the rest.

#include "bpf/collector.h"
#include "bpf/held.h"
#include "bpf/probe.h"

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_COLLECTORS);
	__type(key, __u32); // pid
	__type(value, struct collector_config);
} collectors SEC(".maps");

// G1 allocates nothing smaller outside the young generation.
#define MIN_HUMONGOUS_BYTES (512 << 10)

// One pass over the slots of one process.
struct pass {
	__u64 image, now_ns;
	__u32 pid;
	__u32 step;
	__u32 marks_headers, marks_old_regions;
	__u32 generation, sequence; // ZGC's
};

INLINE enum verdict after_copying(const struct collector_config *config, struct held_slot *slot)
{
	__u64 copy = copy_of(config, slot->address);
	if (copy) {
		slot->address = copy;
		slot->precedes_marking = false;
		return VERDICT_ALIVE;
	}
	// Under G1, the end of the collection shows whether an older object's region was part of
	// it.
	if (config->young_size ? slot->address - config->young_start < config->young_size
			       : slot->is_small && slot->state == HELD_UNCHECKED)
		return VERDICT_DEAD;
	slot->state = HELD_PRESUMED;
	return VERDICT_NONE;
}

INLINE enum verdict after_marking(const struct collector_config *config,
				  const struct heap_layout *heap, const struct pass *pass,
				  struct held_slot *slot)
{
	// Shenandoah can give up in the middle of an evacuation, and mark anew.
	if (config->moves_concurrently)
		slot->address = copy_of(config, slot->address) ?: slot->address;
	bool is_covered = slot->precedes_marking;
	slot->precedes_marking = false;
	if (pass->step == STEP_MARKED && !pass->marks_old_regions &&
	    region_is_old(config, slot->address)) {
		slot->state = HELD_PRESUMED;
		return VERDICT_NONE;
	}
	if (pass->step == STEP_MARKED && !is_covered)
		return VERDICT_NONE;
	bool is_marked = pass->marks_headers ? header_is_marked(user_word(slot->address))
					     : bitmap_is_marked(config, heap, slot->address);
	return is_marked ? VERDICT_ALIVE : VERDICT_DEAD;
}

INLINE enum verdict after_zgc_marking(const struct collector_config *config,
				      const struct heap_layout *heap, const struct pass *pass,
				      struct held_slot *slot)
{
	// The other generation may have moved the object, and reused its page.
	if (slot->relocating)
		return VERDICT_NONE;
	enum verdict verdict =
		zgc_verdict(config, &heap->zgc, pass->generation, pass->sequence, slot->address);
	if (verdict == VERDICT_ALIVE)
		slot->relocating = 1 + pass->generation;
	return verdict;
}

INLINE enum verdict examine(const struct collector_config *config, const struct heap_layout *heap,
			    const struct pass *pass, struct held_slot *slot)
{
	switch (pass->step) {
	case STEP_COPIED:
		return after_copying(config, slot);
	case STEP_FULL_MARKED:
	case STEP_MARKED:
		return after_marking(config, heap, pass, slot);
	case STEP_MARKING_BEGINS:
		slot->precedes_marking = true;
		return VERDICT_NONE;
	case STEP_ROOTS:
		slot->address = compaction_destination(config, heap, slot->address);
		slot->was_compacted = true;
		return VERDICT_NONE;
	case STEP_EVACUATED:
		slot->address = copy_of(config, slot->address) ?: slot->address;
		return VERDICT_NONE;
	case STEP_ENDED:
		if (slot->was_compacted) {
			slot->was_compacted = false;
			return VERDICT_ALIVE;
		}
		return config->regions && slot->state == HELD_PRESUMED &&
				       region_was_freed(config, slot->address)
			       ? VERDICT_DEAD
			       : VERDICT_NONE;
	case STEP_Z_MARKED:
		return after_zgc_marking(config, heap, pass, slot);
	default:
		if (slot->relocating != 1 + pass->generation)
			return VERDICT_NONE;
		slot->address = object_relocated(heap, pass->generation, slot->address);
		slot->relocating = 0;
		return VERDICT_ALIVE;
	}
}

// A read fails while the kernel is moving the object's page, and that says nothing about the class.
INLINE bool has_other_class(const struct heap_layout *heap, const struct held_slot *slot)
{
	__u64 header;
	if (!slot->address)
		return true;
	return object_klass(heap, slot->address) != slot->klass &&
	       !bpf_probe_read_user(&header, sizeof(header), (const void *)slot->address) &&
	       object_klass(heap, slot->address) != slot->klass;
}

int live_visit_slot(const struct pass *pass, __u32 index);
__noinline int live_visit_slot(const struct pass *pass, __u32 index)
{
	struct held_slot *slot = held_slot_at(index);
	if (!pass || !slot || slot->state == HELD_FREE || slot->pid != pass->pid ||
	    slot->image != pass->image)
		return 0;
	const struct collector_config *config = bpf_map_lookup_elem(&collectors, &slot->pid);
	const struct process_tables *tables = bpf_map_lookup_elem(&processes, &slot->pid);
	if (!config || !tables)
		return 0;
	const struct heap_layout *heap = &tables->runtime.hotspot.heap;
	enum verdict verdict = examine(config, heap, pass, slot);
	// Any mistake in the description of the collector shows here as a wrong class, and is
	// counted.
	if (verdict == VERDICT_ALIVE && has_other_class(heap, slot))
		verdict = VERDICT_STRAYED;
	if (verdict == VERDICT_STRAYED)
		__sync_fetch_and_add(&control.held.strayed, 1);
	if (verdict == VERDICT_ALIVE) {
		slot->state = HELD_ALIVE;
		slot->seen_ns = pass->now_ns;
	} else if (verdict != VERDICT_NONE) {
		held_release(POOL_OBJECTS, index);
	}
	return 0;
}

static long visit_slot(__u32 index, const struct pass *pass)
{
	live_visit_slot(pass, index);
	return 0;
}

// Completes the pass from `self`, the object whose method has the breakpoint. Returns false if
// there is nothing to do.
INLINE bool plan_pass(struct collector_config *config, __u64 self, struct pass *pass)
{
	if (pass->step == STEP_TRACED) {
		__u64 tracer = user_word(self);
		pass->marks_headers = tracer == config->header_tracer;
		if (tracer == config->young_tracer)
			pass->step = STEP_COPIED;
		else if (tracer == config->concurrent_tracer)
			pass->step = STEP_MARKED;
		else if (pass->marks_headers || tracer == config->bitmap_tracer)
			pass->step = STEP_FULL_MARKED;
		else
			return false;
	}
	if (pass->step == STEP_MARKED)
		pass->marks_old_regions = user_word(self) == config->global_generation;
	if (pass->step == STEP_FULL_MARKED)
		config->awaits_roots = config->has_compacted = true;
	// Several GC threads reach this breakpoint, and none of them compacts before all have left
	// it.
	if (pass->step == STEP_ROOTS)
		return __sync_lock_test_and_set(&config->awaits_roots, false);
	if (pass->step == STEP_ENDED)
		return __sync_lock_test_and_set(&config->has_compacted, false) || config->regions;
	// `self` is the ZStatHeap inside a ZGeneration, where it follows the sequence number.
	if (pass->step >= STEP_Z_MARKED) {
		pass->generation =
			self - config->zgc.generations[1] < self - config->zgc.generations[0];
		pass->sequence = user_word(config->zgc.sequence ?: self - sizeof(__u32));
	}
	return true;
}

static __noinline void run_pass(const struct thread *thread, struct collector_config *config,
				__u32 step, __u64 self)
{
	struct pass pass = {.image = image_of(current_task()),
			    .now_ns = bpf_ktime_get_ns(),
			    .pid = thread->pid,
			    .step = step};
	__u64 used = control.held.used[POOL_OBJECTS];
	if (plan_pass(config, self, &pass))
		bpf_loop(used < MAX_HELD_OBJECTS ? used : MAX_HELD_OBJECTS, visit_slot, &pass, 0);
}

static __noinline __u64 hold_object(const struct thread *thread, __u64 klass, __u64 object,
				    __u64 weight, bool is_small)
{
	return held_claim(POOL_OBJECTS, thread,
			  &(struct held_slot){.address = object,
					      .klass = klass,
					      .weight = weight,
					      .state = HELD_UNCHECKED,
					      .is_small = is_small});
}

SEC("kprobe")
int on_live(void *ctx)
{
	union probe_cookie cookie = probe_cookie_of(ctx);
	const struct thread *thread = thread_of(current_task());
	struct collector_config *config =
		thread ? bpf_map_lookup_elem(&collectors, &thread->pid) : 0;
	if (!thread || !config || !is_recording(bpf_ktime_get_ns()) || !heap_of(thread))
		return 0;
	__u64 first = probe_argument(ctx, 0);
	if (cookie.kind == PROBE_COLLECTOR) {
		run_pass(thread, config, cookie.klass_argument, first);
		return 0;
	}
	// Both of AllocTracer's functions take the class, the object and the weight.
	__u64 size = probe_argument(ctx, 2);
	__u64 weight = probe_draw(allocation_widen(cookie, size), size);
	bool is_small = cookie.kind == PROBE_TLAB || size < MIN_HUMONGOUS_BYTES;
	__u64 ticket =
		weight ? hold_object(thread, first, probe_argument(ctx, 1), weight, is_small) : 0;
	if (ticket)
		probe_send(0, thread, cookie, weight, first, ticket);
	return 0;
}
