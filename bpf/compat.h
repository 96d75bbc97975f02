// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Gives the programs the features that older kernels lack. Every program gets it from program.h,
// and calls these functions instead of the helpers that they wrap.
//
// bpf/ is compiled twice. In the usual build LACKS is false, so none of the replacements is there.
// In the build with COMPAT, LACKS reads a constant that the loader sets, so the verifier drops one
// branch. Linux 5.10 refuses bpf_loop, atomic exchanges and a global function with a pointer
// argument even in a dropped branch, so under COMPAT the code that all events share uses none of
// those.
#pragma once

#include "bpf/abi/features.h"

#ifdef COMPAT
#define IS_COMPAT true
#define LACKS(feature) (settings.lacks & (feature))
#else
#define IS_COMPAT false
#define LACKS(feature) false
#endif

// Reads a scalar in the kernel's memory, through a pointer that the verifier may take for a mere
// number.
#define PROBED(place) \
	({ \
		__u64 probed = 0; \
		bpf_probe_read_kernel(&probed, sizeof(place), &(place)); \
		(typeof(place))probed; \
	})

// Reads a member of a task that may be the current one, or of what such a task points to.
#define TASK_READ(place) (LACKS(FEATURE_CURRENT_TASK) ? PROBED(place) : (place))
// Reads a member of what `saved_registers_of` returns.
#define REGISTER_READ(place) (LACKS(FEATURE_TASK_REGISTERS) ? PROBED(place) : (place))

INLINE struct task_struct *current_task(void)
{
	return LACKS(FEATURE_CURRENT_TASK) ? (void *)bpf_get_current_task()
					   : bpf_get_current_task_btf();
}

// Returns the user registers that were saved when the task entered the kernel.
INLINE const void *saved_registers_of(struct task_struct *task)
{
	if (LACKS(FEATURE_TASK_REGISTERS))
		return PROBED(task->stack) + control.registers_offset;
	return (void *)bpf_task_pt_regs(task);
}

INLINE bool task_is_asleep(const struct task_struct *task)
{
	if (IS_COMPAT && !bpf_core_field_exists(task->__state))
		return ((const struct task_struct___before_5_14 *)task)->state;
	return task->__state;
}

#ifdef COMPAT
// See bpf/relay/relay.bpf.c.
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, RELAY_KIND_COUNT);
	__type(key, __u32);
	__type(value, __u64);
} relayed_cookies __weak SEC(".maps");

// The initial contents of a task's new value.
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64[64]);
} zeros __weak SEC(".maps");
#endif

INLINE __u64 cookie_of(void *ctx, __attribute__((unused)) enum relay_kind kind)
{
#ifdef COMPAT
	if (LACKS(FEATURE_COOKIES)) {
		const __u64 *cookie = bpf_map_lookup_elem(&relayed_cookies, &(__u32){kind});
		return cookie ? *cookie : 0;
	}
#endif
	return bpf_get_attach_cookie(ctx);
}

// These three functions are for maps of task storage. Where the kernel has none, the loader turns
// each map into a hash map whose key is the task's address. `threads` then drops a task in
// `on_task_free`. The other maps drop their oldest entries, so a new task may find there what an
// ended task has left.

INLINE void *task_value_find(void *map, struct task_struct *task)
{
	// Most tasks have no storage at all, and asking the kernel costs them several cache misses.
	if (!IS_COMPAT && !task->bpf_storage)
		return 0;
	return LACKS(FEATURE_TASK_STORAGE) ? bpf_map_lookup_elem(map, &task)
					   : bpf_task_storage_get(map, task, 0, 0);
}

INLINE void *task_value_add(void *map, struct task_struct *task)
{
#ifdef COMPAT
	if (LACKS(FEATURE_TASK_STORAGE)) {
		void *value = bpf_map_lookup_elem(map, &task);
		if (value)
			return value;
		const void *empty = bpf_map_lookup_elem(&zeros, &(__u32){0});
		if (empty)
			bpf_map_update_elem(map, &task, empty, BPF_NOEXIST);
		return bpf_map_lookup_elem(map, &task);
	}
#endif
	return bpf_task_storage_get(map, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

INLINE void task_value_remove(void *map, struct task_struct *task)
{
	if (LACKS(FEATURE_TASK_STORAGE))
		bpf_map_delete_elem(map, &task);
	else
		bpf_task_storage_delete(map, task);
}

// Takes a lock that is 0 while it is free, or returns false. It never waits.
INLINE bool lock_try(__u64 *lock)
{
	if (!IS_COMPAT)
		return !__sync_lock_test_and_set(lock, 1);
	// If several programs add at the same time, at most one of them reads a 1.
	__sync_fetch_and_add(lock, 1);
	if (*(volatile __u64 *)lock == 1)
		return true;
	__sync_fetch_and_add(lock, -1);
	return false;
}

INLINE void lock_release(__u64 *lock)
{
	if (IS_COMPAT)
		__sync_fetch_and_add(lock, -1);
	else
		__sync_lock_test_and_set(lock, 0);
}

// Linux 5.10 lacks these helpers: call the functions above instead.
#pragma GCC poison bpf_get_current_task_btf bpf_task_storage_get bpf_get_attach_cookie
