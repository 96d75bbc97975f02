#include "capture/waits/wakers.h"

#include "base/file.h"
#include "base/hash.h"
#include "profile/model/acquire.h"

#include <string.h>

static uint64_t holder_key(const struct sample_message *sample, uint64_t acquire_site)
{
	return hash_seeded(&sample->header.pid, sizeof(sample->header.pid), acquire_site);
}

// The waker's own wait ended before it could wake anyone. If that wait was sampled, the holder is
// known exactly. A short wait may not have been sampled, and an earlier wait in the same place
// stands for it.
static struct holder holder_behind_relay(const struct wakers *wakers,
					 const struct sample_message *sample,
					 const struct ended_wait *wakers_wait,
					 uint64_t acquire_site)
{
	if (wakers_wait && wakers_wait->acquire_site == acquire_site)
		return wakers_wait->holder;
	const union map_value *known = map_find(&wakers->holders, holder_key(sample, acquire_site));
	if (!known)
		return (struct holder){0};
	return (struct holder){.stack = (uint32_t)known->number,
			       .tid = known->number >> 32,
			       .from_ns = sample->since_ns,
			       .until_ns = sample->woken_ns};
}

static uint64_t held_since_ns(struct holder holder, uint64_t since_ns)
{
	return holder.until_ns - MIN(MAX(holder.from_ns, since_ns), holder.until_ns);
}

// The waker got the lock during this wait, so an earlier holder may have caused more of it.
static struct holder longer_holder(struct holder waker, const struct ended_wait *wakers_wait)
{
	uint64_t since_ns = waker.from_ns;
	waker.from_ns = MAX(since_ns, wakers_wait->woken_ns);
	return held_since_ns(wakers_wait->holder, since_ns) > held_since_ns(waker, since_ns)
		       ? wakers_wait->holder
		       : waker;
}

// A native mutex has no class.
static bool is_for_lock(struct wait_site site)
{
	return site.lock || site.state == STATE_MONITOR;
}

// Locks are told apart by their class.
static bool is_for_same_lock(const struct ended_wait *wait, struct wait_site site)
{
	return is_for_lock(site) && wait->state == site.state && wait->lock == site.lock;
}

// An interrupt has only kernel frames, and the thread that it interrupted had no part in it.
static bool has_user_frames(const struct profile *profile, uint32_t waker_stack)
{
	struct stack stack = profile_stack(profile, waker_stack);
	return stack.depth > 1 && profile_frame(profile, stack.frames[1])->kind != FRAME_KERNEL;
}

static struct holder find_holder(struct wakers *wakers, struct stacks *stacks,
				 const struct threads *threads, struct thread *thread,
				 const struct sample_message *sample, struct wait_site site)
{
	const struct profile *profile = stacks->names->profile;
	struct holder holder = {stacks_add_waker(stacks, 0, sample->waker), sample->waker_tid,
				sample->since_ns, sample->woken_ns};
	if (!has_user_frames(profile, holder.stack))
		holder.tid = 0;
	const struct thread *waker = map_get(&threads->by_tid, holder.tid);
	const struct ended_wait *wakers_wait =
		waker && waker->ended_wait.holder.stack ? &waker->ended_wait : NULL;
	uint64_t relay_site = acquire_site(profile, holder.stack);
	if (relay_site)
		holder = holder_behind_relay(wakers, sample, wakers_wait, relay_site);
	else if (wakers_wait && is_for_same_lock(wakers_wait, site))
		holder = longer_holder(holder, wakers_wait);

	uint64_t own_site = acquire_site(profile, site.stack);
	thread->ended_wait =
		(struct ended_wait){holder, own_site, sample->woken_ns, site.lock, site.state};
	if (own_site && holder.stack)
		map_insert(&wakers->holders, holder_key(sample, own_site))->number =
			(uint64_t)holder.tid << 32 | holder.stack;
	return holder;
}

static uint32_t name_holder(struct wakers *wakers, struct profile *profile,
			    const struct threads *threads, pid_t pid, uint32_t tid)
{
	const struct thread *holder = map_get(&threads->by_tid, tid);
	if (holder)
		return profile_add_string(profile, holder->name.text);
	union map_value *known = map_insert(&wakers->comms, tid);
	if (!known->number) {
		CLEANUP(free) char *comm = file_try_read("/proc/%d/task/%u/comm", pid, tid);
		known->number = comm ? profile_add_bytes(profile, comm, strcspn(comm, "\n")) : 0;
	}
	return known->number;
}

struct wait_site wakers_blame(struct wakers *wakers, struct stacks *stacks,
			      const struct threads *threads, struct thread *thread,
			      const struct sample_message *sample, struct wait_site site)
{
	struct holder holder = find_holder(wakers, stacks, threads, thread, sample, site);
	if (holder.tid && is_for_lock(site)) {
		site.holder = name_holder(wakers, stacks->names->profile, threads, thread->pid,
					  holder.tid);
		site.holder_tid = holder.tid;
	}
	if (wakers->shows_all || (wakers->shows_holders && site.holder_tid))
		site.stack = stacks_join(stacks, site.stack, holder.stack);
	return site;
}

void wakers_forget(struct wakers *wakers)
{
	map_clear(&wakers->comms);
	map_clear(&wakers->holders);
}
