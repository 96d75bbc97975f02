// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Walks stacks, gives them ids, and sends each stack to the loader once. Every program that takes
// samples calls it, in the context of the sampled thread.

#include "bpf/processes.h"
#include "bpf/registers.h"
#include "bpf/sample.h"
#include "bpf/side_stack.h"
#include "bpf/virtual_thread.h"
#include "bpf/walk_routine.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile struct settings settings = {.cpus = 1};
struct control control;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 16384);
	__type(key, __u32);
	__type(value, struct table_node);
} table_nodes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, RULE_CACHE_SLOTS);
	__type(key, __u32);
	__type(value, struct cached_rule);
} rule_cache SEC(".maps");

// A direct-mapped cache of the ids of the stacks that were sent. A stack whose id is evicted is
// sent again.
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << KNOWN_STACK_BITS);
	__type(key, __u32);
	__type(value, __u64);
} known_stacks SEC(".maps");

INLINE bool walk_read(const struct walk_env *env, void *to, __u32 size, __u64 address)
{
	(void)env;
	return !bpf_probe_read_user(to, size, (const void *)address);
}

#define walk_read_stack walk_read
#define walk_cache_slot(env, index) \
	((struct cached_rule *)bpf_map_lookup_elem(&rule_cache, &(__u32){index}))
#define walk_table_node(env, id) \
	((void)(env), (const struct table_node *)bpf_map_lookup_elem(&table_nodes, &(__u32){id}))
#define walk_side_stack(env) ((const struct side_stack *)(env)->walk - 1)
#define walk_max_depth(env) ((void)(env), settings.max_depth)

#include "bpf/unwind/walk.h"

_Static_assert(sizeof(struct walk) + sizeof(struct stack_copy) <= SCRATCH_WALK_BYTES,
	       "SCRATCH_WALK_BYTES is too small");

INLINE __u64 stack_id(__u64 hash, bool whole)
{
	return (walk_mix(hash, control.epoch) & ~3ULL) | 2 | (whole ? STACK_ID_WHOLE : 0);
}

// An id counts as known only once its frames are in the ring, ahead of any sample that uses it.
INLINE bool send_once(__u64 id, void *message, __u64 size)
{
	__u64 *known = bpf_map_lookup_elem(&known_stacks, &(__u32){id >> (64 - KNOWN_STACK_BITS)});
	if (!known || *known == id)
		return true;
	if (!message_send(message, size, control.loader_polls_slowly))
		return false;
	*known = id;
	return true;
}

__noinline int sample_send_kernel_stack(__u32 slot, __u32 depth)
{
	struct scratch *scratch = bpf_map_lookup_elem(&scratches, &(__u32){slot});
	__u64 count = depth;
	OPAQUE(count);
	if (!scratch || count > MAX_KERNEL_DEPTH)
		return 0;
	struct kernel_stack *stack = &scratch->kernel;
	__u64 hash = 0;
	for (__u32 i = 0; i < MAX_KERNEL_DEPTH && i < depth; i++)
		hash = walk_mix(hash, stack->addresses[i]);
	stack->header = scratch->sample.header;
	stack->header.type = MESSAGE_KERNEL_STACK;
	stack->id = scratch->sample.stacks.kernel = stack_id(hash, true);
	return send_once(stack->id, stack,
			 __builtin_offsetof(struct kernel_stack, addresses) + count * 8);
}

#ifdef COMPAT
// The verifier follows every turn of a loop, but checks a routine only once. So two nested loops
// cost it the sum of their turns, and not the product.
#define STEPS_IN_ROUTINE 32

WALK_ROUTINE(take_some_steps, unused)
{
	_Pragma("nounroll") for (int step = 0; step < STEPS_IN_ROUTINE;
				 step++) if (!walk_step(env)) return false;
	return true;
}

INLINE void take_steps(struct walk_env *env)
{
	__u32 rounds = walk_max_steps(env) / STEPS_IN_ROUTINE + 1;
	while (rounds-- && take_some_steps(env, 0))
		;
}
#else
static long take_step(__u32 index, void *env)
{
	(void)index;
	return !walk_step(env);
}

INLINE void take_steps(struct walk_env *env)
{
	bpf_loop(walk_max_steps(env), take_step, env, 0);
}
#endif

INLINE void walk_user_stack(struct walk_env env)
{
	walk_share_tables(&env);
	hotspot_read_thread(&env);
	walk_begin(&env);
	take_steps(&env);
	walk_finish(&env);
}

INLINE bool send_frames(struct sample_message *sample, struct walk *walk, bool whole)
{
	struct raw_stack *stack = &walk->stack;
	__u64 depth = stack->depth;
	OPAQUE(depth);
	if (depth > settings.max_depth)
		return false;
	__u64 hash = walk_mix(walk_mix(walk->hash, sample->header.image),
			      (__u64)sample->header.pid << 32 | stack->status);
	if (depth && whole)
		hash = walk_mix(walk_mix(hash, stack->frames[0].address), stack->frames[0].tag);
	else if (depth)
		sample->leaf = stack->frames[0];
	stack->type = MESSAGE_USER_STACK;
	stack->pid = sample->header.pid;
	stack->time_ns = sample->header.time_ns;
	stack->image = sample->header.image;
	stack->id = sample->stacks.user = stack_id(hash, whole || !depth);
	return send_once(stack->id, stack, sizeof(*stack) + depth * sizeof(struct raw_frame));
}

// Returns how many bytes of stack lie above `address`. No frame lies above the process's arguments,
// or above a thread's control block, which libc puts at the top of the thread's stack. If one of
// these is below `address`, it belongs to another stack, and the subtraction wraps around.
INLINE __u64 stack_in_use(const struct walk_start *start, __u64 address)
{
	__u64 to_arguments = start->first_sp - address, to_block = start->thread_pointer - address;
	return to_arguments < to_block ? to_arguments : to_block;
}

INLINE bool send_copy(struct sample_message *sample, struct walk *walk)
{
	struct stack_copy *copy = (struct stack_copy *)&walk->stack;
	copy->header = sample->header;
	copy->header.type = MESSAGE_STACK_COPY;
	copy->id = sample->stacks.user =
		stack_id(walk_mix(sample->header.time_ns, sample->thread.tid), true);
	copy->start = walk->start;
	// The copy starts a little below sp, where an epilogue's rule still finds the registers
	// that were popped.
	__u64 address = copy->address = (walk->start.registers.sp - 128) & ~255ULL;
	__u64 wanted = stack_in_use(&walk->start, address);
	__u64 skipped = address & (STACK_PAGE - 256);
	OPAQUE(skipped);
	// The first page may be one that the thread has not touched yet.
	__u64 size = STACK_PAGE - skipped;
	OPAQUE(size); // Linux 6.1 loses the bounds of a pointer that `skipped` is subtracted from
	bpf_probe_read_user(copy->bytes, size, (const void *)address);
	int pages = 1;
	// A page within a large frame may be untouched too. So if the stack's end is known, a
	// failed read does not end the copy.
	for (; pages < STACK_COPY_PAGES && size < wanted; pages++, size += STACK_PAGE)
		if (bpf_probe_read_user(copy->bytes + size, STACK_PAGE, (void *)(address + size)) &&
		    wanted > MAX_FRAME_BYTES)
			break;
	copy->was_cut = pages == STACK_COPY_PAGES && size < wanted;
	size = size < wanted ? size : wanted;
	OPAQUE(size);
	return size <= STACK_COPY_PAGES * STACK_PAGE &&
	       message_send(copy, sizeof(*copy) + size, true);
}

__noinline int sample_user_stack(__u32 slot, __u32 whole)
{
	struct task_struct *task = current_task();
	struct scratch *scratch = bpf_map_lookup_elem(&scratches, &(__u32){slot});
	const struct thread *thread = thread_of(task);
	if (!scratch || !thread)
		return 0;
	struct sample_message *sample = &scratch->sample;
	struct walk *walk = (struct walk *)scratch->walk;
	enum walk_status status = walk_start_fill(&walk->start, thread, task);
	if (status == WALK_COMPLETE)
		return 1;

	const struct process_tables *tables = bpf_map_lookup_elem(&processes, &sample->header.pid);
	if (status == WALK_RUNNING && tables && tables->image == sample->header.image) {
		walk->now_ns = sample->header.time_ns;
		side_stack_read(scratch, tables, &walk->start);
		walk_user_stack((struct walk_env){walk, tables, slot});
		sample->runtime.hotspot = walk->start.runtime.hotspot;
	} else {
		__builtin_memset(&walk->start.runtime.hotspot, 0,
				 sizeof(walk->start.runtime.hotspot));
		walk->stack.status = status == WALK_RUNNING ? WALK_UNKNOWN_CODE : status;
		walk->stack.depth = 0;
		walk->hash = 0;
	}
	// In these cases the loader can load what is missing, and finish the walk on a copy of the
	// stack.
	bool copies = (walk->stack.status == WALK_UNKNOWN_CODE ||
		       walk->stack.status == WALK_RUNTIME_STARTING) &&
		      has_room_for_copy();
	if (copies)
		side_stack_send(scratch);
	if (!(copies ? send_copy(sample, walk) : send_frames(sample, walk, whole)))
		return 0;
	if (sample->runtime.hotspot.continuation)
		virtual_thread_describe(slot);
	return 1;
}
