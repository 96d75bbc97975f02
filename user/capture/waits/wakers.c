#include "capture/waits/wakers.h"

#include "base/hash.h"
#include "profile/model/acquire.h"

static uint64_t holder_key(const struct sample_message *sample, uint64_t acquire_site)
{
	return hash_seeded(&sample->header.pid, sizeof(sample->header.pid), acquire_site);
}

// The waker's own wait ended before it could wake anyone. If that wait was sampled, the holder is
// known exactly. A short one may not have been, and an earlier wait in the same place stands for
// it.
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

// Locks are told apart by their class. A native mutex has none.
static bool is_for_same_lock(const struct ended_wait *wait, struct wait_site site)
{
	return wait->state == site.state && wait->lock == site.lock &&
	       (site.lock || site.state == STATE_MONITOR);
}

struct holder wakers_find_holder(struct wakers *wakers, struct stacks *stacks,
				 const struct threads *threads, struct thread *thread,
				 const struct sample_message *sample, struct wait_site site)
{
	const struct profile *profile = stacks->names->profile;
	struct holder holder = {stacks_add_waker(stacks, 0, sample->waker), sample->waker_tid,
				sample->since_ns, sample->woken_ns};
	const struct thread *waker = map_get(&threads->by_tid, sample->waker_tid);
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

void wakers_forget(struct wakers *wakers)
{
	map_clear(&wakers->holders);
}
