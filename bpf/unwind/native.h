// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Steps over a native frame by its .eh_frame rule, or by the frame pointer if it has no rule.
// bpf/unwind/walk.h calls it, in BPF and in user space.
#pragma once

#include "bpf/unwind/lookup.h"
#include "bpf/unwind/machine.h"
#include "bpf/unwind/rule_cache.h"

// No frame is larger than this. If the frame pointer implies a larger frame, the register holds
// something else.
#define MAX_FRAME_BYTES (8 << 20)
// The start-up code of ld.so and of musl has no unwind data, and uses less stack than this.
#define START_UP_BYTES 160

WALK_INLINE void frame_pointer_step(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	__u64 fp = walk->registers.fp, sp = walk->registers.sp, caller_fp = 0, pc = 0;
	// Zero ends a chain of frame records, but says nothing if code has used the register
	// freely.
	if ((!fp && walk->by_frame_pointer) || walk->start.first_sp - sp <= START_UP_BYTES) {
		walk_end(env, WALK_COMPLETE);
	} else if (fp % 8 || fp - sp > MAX_FRAME_BYTES || !walk_stack_word(env, fp, &caller_fp) ||
		   !walk_stack_word(env, fp + 8, &pc) || pc < STACK_PAGE) {
		walk_end(env, WALK_NO_UNWIND_INFO);
	} else {
		walk_return_to(env, pc, fp + 16, caller_fp);
		walk->by_frame_pointer = true;
	}
}

WALK_INLINE bool signal_step(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	__u64 frame = walk->registers.sp, pc = 0, sp = 0, fp = 0;
	if (!walk_stack_word(env, frame + SIGNAL_LINK, &walk->registers.link) ||
	    !walk_stack_word(env, frame + SIGNAL_FP, &fp) ||
	    !walk_stack_word(env, frame + SIGNAL_SP, &sp) ||
	    !walk_stack_word(env, frame + SIGNAL_PC, &pc))
		return false;
	walk_return_to(env, pc, sp, fp);
	walk->interrupted = true;
#ifdef ARCH_X86_64
	walk->saved_rbx = frame + SIGNAL_GENERAL(11);
#endif
	return true;
}

// These offsets in Go's `struct g` are the same in every release: m, sched.sp and sched.pc.
#define GO_G_M 48
#define GO_G_SP 56
#define GO_G_PC 64

// Goes on where the thread's goroutine stopped. A thread without a goroutine is in Go's scheduler.
WALK_INLINE enum walk_status goroutine_step(const struct walk_env *env, __u32 rule)
{
	struct walk_registers *registers = &env->walk->registers;
	// This word holds g0, then m, and then curg. A failed read leaves 0, so the next read fails
	// too.
	__u64 *at = &registers->fp;
	walk_read(env, at, 8, env->walk->start.thread_pointer + 8 * RULE_OFFSET(rule));
	walk_read(env, at, 8, *at + GO_G_M);
	if (!walk_read(env, at, 8, *at + 8ULL * RULE_SLOT(rule)))
		return WALK_UNREADABLE_STACK;
	walk_read(env, &registers->sp, 8, *at + GO_G_SP);
	walk_read(env, &registers->pc, 8, *at + GO_G_PC);
	walk_return_to(env, registers->pc, registers->sp, 0);
	return registers->sp ? WALK_RUNNING : WALK_COMPLETE;
}

// Few frames need rbx, so a step only notes where it is.
WALK_INLINE void note_saved_rbx(const struct walk_env *env, __attribute__((unused)) __u32 rule,
				__u64 cfa)
{
	__u64 slot = RULE_RBX_SLOT(rule);
	if (slot)
		env->walk->saved_rbx = cfa - 8 * slot;
}

WALK_INLINE bool find_cfa(const struct walk_env *env, __u32 rule, __u64 *cfa)
{
	const struct walk_registers *registers = &env->walk->registers;
	__u32 base = RULE_BASE(rule);
#ifdef ARCH_X86_64
	if (base == RULE_RBX && RULE_RBX_SLOT(rule)) {
		*cfa = registers->rbx;
		if (env->walk->saved_rbx && !walk_stack_word(env, env->walk->saved_rbx, cfa))
			return false;
		*cfa += 8 * RULE_OFFSET(rule);
		return *cfa - registers->sp < MAX_FRAME_BYTES;
	}
#endif
	if (base == RULE_PLT) {
		*cfa = registers->sp + ((__s64)(registers->pc & 15) >= RULE_OFFSET(rule) ? 16 : 8);
		return true;
	}
	bool from_sp = base == RULE_SP || base == RULE_SP_DEREF;
	*cfa = (from_sp ? registers->sp : registers->fp) + 8 * RULE_OFFSET(rule);
#ifdef ARCH_ARM64
	// GCC puts a frame record at the bottom of its frame, so the record does not tell where the
	// caller's sp was. But the caller's own record tells where its frame ends.
	__u64 by_record = registers->fp + 8 * RULE_SLOT(rule);
	if (env->walk->by_frame_pointer && RULE_RETURN(rule) != RETURN_IN_SLOT && RULE_SLOT(rule) &&
	    by_record - *cfa < MAX_FRAME_BYTES)
		*cfa = by_record;
#endif
	if (base <= RULE_FP)
		return true;
	if (!walk_stack_word(env, *cfa, cfa))
		return false;
	*cfa += from_sp ? 8 : 0;
	return true;
}

WALK_INLINE enum walk_status follow_rule(const struct walk_env *env, __u32 rule)
{
	struct walk *walk = env->walk;
	__u64 cfa = 0, fp = walk->registers.fp, pc = walk->registers.link;
	if (!find_cfa(env, rule, &cfa))
		return WALK_UNREADABLE_STACK;
	__u32 where = RULE_RETURN(rule);
	// Each step must move up the stack, unless its frame was interrupted, so that no walk runs
	// in circles.
	if (!walk->interrupted && (cfa <= walk->registers.sp || where == RETURN_IN_REGISTER))
		return WALK_NO_UNWIND_INFO;

	__u64 slot = RULE_BASE(rule) == RULE_FP_DEREF ? fp : cfa - 8 * RULE_SLOT(rule);
	if (slot != cfa && where != RETURN_IN_SLOT && !walk_stack_word(env, slot, &fp))
		return WALK_UNREADABLE_STACK;
	__u64 return_slot = where == RETURN_BELOW_CFA ? cfa - 8
			    : where == RETURN_IN_SLOT ? slot
						      : slot + 8;
	if (where != RETURN_IN_REGISTER && !walk_stack_word(env, return_slot, &pc))
		return WALK_UNREADABLE_STACK;
	note_saved_rbx(env, rule, cfa);
	walk_return_to(env, pc, cfa, fp);
	return pc ? WALK_RUNNING : WALK_COMPLETE;
}

WALK_ROUTINE(rule_step, rule)
{
	walk_end(env, follow_rule(env, rule));
	return 0;
}

// Hand-written leaves often have neither unwind data nor a frame: glibc's clone, musl's system
// calls. Then the return address is still where the call left it.
WALK_INLINE bool is_frameless_leaf(const struct walk_env *env)
{
	__u64 address = 0;
	return machine_return_at_entry(env, &address) && lookup_mapping(env, address) &&
	       machine_follows_call(env, address);
}

// A rule and the id of its mapping in one word, which is 0 for an address in no mapping.
#define FOUND(rule, mapping_id, generated) \
	((__u64)(mapping_id) << 34 | (__u64)(generated) << 33 | 1ULL << 32 | (rule))
#define FOUND_MAPPING_ID(found) ((found) >> 34)
#define FOUND_GENERATED(found) ((found) >> 33 & 1)

WALK_ROUTINE(find_rule, pc)
{
	const struct mapping_entry *mapping = lookup_mapping(env, pc);
	if (!mapping)
		return 0;
	__u64 found = FOUND(lookup_rule(env, mapping, pc), mapping->id,
			    mapping->table == TABLE_ANONYMOUS);
	cache_store(env, key_slot(env, pc), pc, (__u64[3]){RAW_TAG(RAW_NATIVE, 0), found});
	return found;
}

// Takes the step, or returns the rule for rule_step, because calling rule_step here would nest too
// deep.
WALK_ROUTINE(uncommon_step, found)
{
	__u32 rule = found;
	if (rule == RULE_NONE && machine_is_signal_return(env))
		rule = RULE_SIGNAL;
	if (rule == RULE_NONE && env->walk->interrupted && !FOUND_GENERATED(found) &&
	    is_frameless_leaf(env))
		rule = RULE_AT_ENTRY;
	// Without this, a frame record on another stack would look like a stray pointer.
	if (rule == RULE_PACK(RULE_NONE, SWITCH_BY_FRAME_POINTER, 0, 0))
		env->walk->registers.sp = env->walk->registers.fp;
	if (RULE_BASE(rule) == RULE_NONE && RULE_RETURN(rule) == SWITCH_TO_GOROUTINE)
		walk_end(env, goroutine_step(env, rule));
	else if (RULE_BASE(rule) == RULE_NONE)
		frame_pointer_step(env);
	else if (RULE_BASE(rule) == RULE_ROOT)
		walk_end(env, WALK_COMPLETE);
	else if (RULE_BASE(rule) == RULE_SIGNAL)
		walk_end(env, signal_step(env) ? WALK_RUNNING : WALK_UNREADABLE_STACK);
	else
		return rule;
	return RULE_NONE;
}

WALK_INLINE void native_step(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	__u64 pc = walk->registers.pc - !walk->interrupted;
	__u64 cached[3];
	bool hit = cache_find(env, key_slot(env, pc), pc, cached) &&
		   cached[0] == RAW_TAG(RAW_NATIVE, 0);
	__u64 found = hit ? cached[1] : find_rule(env, pc);
	if (!found) {
		// A caller in no known code is more likely a wrong guess than a frame.
		if (!walk->stack.depth)
			walk_push(env, pc, RAW_TAG(RAW_NATIVE, 0));
		walk_end(env, WALK_UNKNOWN_CODE);
		return;
	}
	cache_store(env, frame_slot(env), pc, (__u64[3]){RAW_TAG(RAW_NATIVE, 0), found});
	if (!walk_push(env, pc, RAW_TAG(RAW_NATIVE, FOUND_MAPPING_ID(found))))
		return;
	bool is_common = RULE_BASE(found) == RULE_SP || RULE_BASE(found) == RULE_FP;
	__u32 rule = is_common ? found : uncommon_step(env, found);
	if (rule != RULE_NONE)
		rule_step(env, rule);
}

// Steps over a caller of the commonest kind, if its rule is cached and its words are in the chunk.
WALK_INLINE bool plain_step(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	__u64 pc = walk->registers.pc - 1, cached[3];
	if (!cache_find(env, frame_slot(env), pc, cached) || cached[0] != RAW_TAG(RAW_NATIVE, 0))
		return false;
	__u32 rule = cached[1];
	_Static_assert(RULE_SP % 2 == 0 && RULE_FP == RULE_SP + 1, "one mask covers both");
	if ((rule & RULE_PACK(6, 3, 0, 0)) != RULE_PACK(RULE_SP, RETURN_BELOW_CFA, 0, 0))
		return false;
	__u64 cfa = (rule & 1 ? walk->registers.fp : walk->registers.sp) + 8 * RULE_OFFSET(rule);
	if (cfa <= walk->registers.sp)
		return false;
	__u64 top = (cfa - 8 - walk->chunk_address) / 8, slot = top + 1 - RULE_SLOT(rule);
	if (top >= walk->chunk_words || slot > walk->chunk_words)
		return false;
	OPAQUE(top);
	OPAQUE(slot);
	__u64 caller = walk->chunk[top & (STACK_PAGE / 8 - 1)];
	__u64 fp = RULE_SLOT(rule) ? walk->chunk[slot & (STACK_PAGE / 8 - 1)] : walk->registers.fp;
	if (!caller || walk->stack.depth >= walk_max_depth(env) ||
	    !walk_push(env, pc, RAW_TAG(RAW_NATIVE, FOUND_MAPPING_ID(cached[1]))))
		return false;
	note_saved_rbx(env, rule, cfa);
	walk_return_to(env, caller, cfa, fp);
	return true;
}

// Where the kernel guards against return speculation, the calls for a step cost more than the step
// itself, so this takes several steps in one call.
WALK_ROUTINE(plain_steps, unused)
{
	for (int i = 0; i < 12 && plain_step(env); i++)
		;
	return 0;
}
