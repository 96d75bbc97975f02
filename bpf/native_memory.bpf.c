// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Samples the memory that malloc, its relatives and mmap hand out. A breakpoint at a function's
// entry notes the size, and one on each of its return instructions takes the sample, with the
// address. A nested call by the allocator, such as mmap for a large block, is not counted again.

#include "bpf/held.h"
#include "bpf/object.h"
#include "bpf/probe.h"

#define PROT_ANY_ACCESS 7
#define MAP_FIXED 0x10
#define MAP_ANONYMOUS 0x20
#define MAP_FAILED (~0ULL)
// An allocator's own frames take less stack than this.
#define MAX_ALLOCATOR_STACK 16384

struct allocator_call {
	__u64 sp; // at the call's entry, or 0 while the thread is in no call
	__u64 entry, return_address;
	__u64 size;
	__u64 argument; // the first
	__u64 old_size; // of a mapping that it moves
	__u64 flags;	// of a new mapping
	__u32 old_slot; // 1 more than the index of the block that it resizes, or 0
	__u32 kind;
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct allocator_call);
} allocator_calls SEC(".maps");

struct block_key {
	__u64 image, address;
	__u64 pid;
};

// The slot of each sampled block.
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1); // set by the loader
	__type(key, struct block_key);
	__type(value, __u32);
} held_blocks SEC(".maps");

INLINE struct block_key block_key(const struct thread *thread, __u64 address)
{
	return (struct block_key){image_of(current_task()), address, thread->pid};
}

// Returns 1 more than the index of the block's slot, which the caller then owns, or 0.
static __noinline __u32 take_block(const struct thread *thread, __u64 address)
{
	struct block_key key = block_key(thread, address);
	const __u32 *found = settings.finds_leaks ? bpf_map_lookup_elem(&held_blocks, &key) : 0;
	__u32 slot = found ? *found + 1 : 0;
	return slot && !bpf_map_delete_elem(&held_blocks, &key) ? slot : 0;
}

static __noinline void put_block(const struct thread *thread, __u64 address, __u32 index)
{
	struct block_key key = block_key(thread, address);
	if (bpf_map_update_elem(&held_blocks, &key, &index, BPF_NOEXIST)) {
		held_release(POOL_BLOCKS, index);
		__sync_fetch_and_add(&control.held.refused[POOL_BLOCKS], 1);
	}
}

INLINE void release_block(__u32 slot)
{
	if (slot)
		held_release(POOL_BLOCKS, slot - 1);
}

static __noinline __u64 hold_block(const struct thread *thread, __u64 address, __u64 weight)
{
	// An earlier block at this address was freed by a function that has no breakpoint.
	release_block(take_block(thread, address));
	__u64 ticket = held_claim(
		POOL_BLOCKS, thread,
		&(struct held_slot){.address = address, .weight = weight, .state = HELD_ALIVE});
	if (ticket)
		put_block(thread, address, TICKET_INDEX(ticket));
	return ticket;
}

static __noinline void send_unmap(const struct thread *thread, __u64 address, __u64 size)
{
	if (!settings.finds_leaks)
		return;
	struct unmap_message message = {.address = address, .size = size};
	header_fill(&message.header, MESSAGE_UNMAP, thread, current_task(), bpf_ktime_get_ns());
	if (!message_send(&message, sizeof(message), false))
		__sync_fetch_and_add(&control.held.unmaps_lost, 1);
}

#ifdef ARCH_ARM64
#define program_counter(ctx) (((const struct user_pt_regs *)(ctx))->pc)
#define return_address_of(ctx) (((const struct user_pt_regs *)(ctx))->regs[30])
#define is_still_on_stack(call) true // the place of the saved return address is unknown
#else
#define program_counter(ctx) (((const struct pt_regs *)(ctx))->ip)
#define return_address_of(ctx) user_word(probe_stack_pointer(ctx))
#define is_still_on_stack(call) (user_word((call)->sp) == (call)->return_address)
#endif

INLINE void enter(void *ctx, const struct thread *thread, struct allocator_call *call,
		  union probe_cookie cookie)
{
	__u64 sp = probe_stack_pointer(ctx), first = probe_argument(ctx, 0);
	__u64 return_address = return_address_of(ctx);
	if (call->sp) {
		if (call->sp - sp - 1 < MAX_ALLOCATOR_STACK && is_still_on_stack(call))
			return;
		// A tail call, as from realloc to malloc, takes the place of its caller.
		if (call->sp != sp || call->return_address != return_address ||
		    call->entry == program_counter(ctx))
			__sync_fetch_and_add(&control.held.returns_missed, 1);
	}
	release_block(call->old_slot);
	*call = (struct allocator_call){
		.sp = sp,
		.entry = program_counter(ctx),
		.return_address = return_address,
		.size = probe_argument(ctx, cookie.size_argument),
		.argument = first,
		.kind = cookie.kind,
	};
	if (cookie.kind == PROBE_CALLOC)
		call->size *= first;
	// Another thread can be given the old address before this call returns.
	if (cookie.kind == PROBE_REALLOC)
		call->old_slot = take_block(thread, first);
	if (cookie.kind == PROBE_MREMAP)
		call->old_size = probe_argument(ctx, 1);
	if (cookie.kind == PROBE_MMAP) {
		call->flags = probe_argument(ctx, 3);
		// Address space that is only reserved takes no memory.
		if (!(probe_argument(ctx, 2) & PROT_ANY_ACCESS))
			call->flags &= ~MAP_ANONYMOUS;
	}
}

// Returns the address of the new memory, or 0 if there is none that counts.
INLINE __u64 leave(const struct thread *thread, struct allocator_call *call, __u64 result)
{
	__u32 old_slot = call->old_slot;
	call->sp = call->old_slot = 0;
	if (call->kind == PROBE_POSIX_MEMALIGN)
		return (__u32)result ? 0 : user_word(call->argument);
	if (call->kind == PROBE_MMAP || call->kind == PROBE_MREMAP) {
		if (result == MAP_FAILED)
			return 0;
		if (call->kind == PROBE_MREMAP)
			send_unmap(thread, call->argument, call->old_size);
		else if (call->flags & MAP_FIXED)
			send_unmap(thread, result, call->size);
		return call->kind == PROBE_MREMAP || call->flags & MAP_ANONYMOUS ? result : 0;
	}
	// A realloc that fails leaves the old block alone.
	if (old_slot && !result && call->size)
		put_block(thread, call->argument, old_slot - 1);
	else
		release_block(old_slot);
	return result;
}

SEC("kprobe")
int on_native_memory(void *ctx)
{
	union probe_cookie cookie = probe_cookie_of(ctx);
	struct task_struct *task = current_task();
	const struct thread *thread = thread_of(task);
	if (!thread || bpf_ktime_get_ns() >= control.stop_ns)
		return 0;
	if (cookie.kind == PROBE_FREE) {
		release_block(take_block(thread, probe_argument(ctx, 0)));
		return 0;
	}
	if (cookie.kind == PROBE_MUNMAP) {
		send_unmap(thread, probe_argument(ctx, 0), probe_argument(ctx, 1));
		return 0;
	}
	struct allocator_call *call = task_value_add(&allocator_calls, task);
	if (!call)
		return 0;
	bool clears = cookie.kind == PROBE_CLEARING;
	if (cookie.kind != PROBE_RETURN && !clears) {
		enter(ctx, thread, call, cookie);
		return 0;
	}
	if (call->sp != probe_stack_pointer(ctx) || (clears && (__u32)probe_argument(ctx, 1)))
		return 0;
	__u64 address = leave(thread, call, clears ? probe_argument(ctx, 0) : probe_result(ctx));
	bool is_mapping = call->kind == PROBE_MMAP || call->kind == PROBE_MREMAP;
	__u64 weight = is_mapping ? call->size : probe_draw(cookie, call->size);
	if (!address || !weight || !is_recording(bpf_ktime_get_ns()))
		return 0;
	__u64 ticket = !settings.finds_leaks ? 0
		       : is_mapping	     ? TICKET_MAPPING | address
					     : hold_block(thread, address, weight);
	if (ticket || !settings.finds_leaks)
		probe_send(0, thread, cookie, weight, 0, ticket);
	return 0;
}
