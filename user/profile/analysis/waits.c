#include "profile/analysis/waits.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/map.h"
#include "profile/analysis/origin.h"
#include "profile/model/classify.h"
#include "profile/model/copy.h"
#include "profile/model/spelling.h"

#include <string.h>

struct builder {
	const struct profile *profile;
	const struct view *view;
	struct waits *waits;
	struct map origins;				// by frame: its origin plus 1
	struct map pool_of_labels;			// the index of the pool plus 1
	struct map pool_of_name;			// likewise, by the id of its name
	struct map threads, rows, callees, stuck_sites; // by a hash of what tells them apart
	bool several_processes;
};

static enum origin origin(struct builder *builder, uint32_t frame)
{
	union map_value *known = map_insert(&builder->origins, frame);
	if (!known->number)
		known->number = origin_of_frame(builder->profile, frame) + 1;
	return known->number - 1;
}

// The index of the innermost frame of the nearest code, or the stack's depth if it has no code.
static size_t find_caller(struct builder *builder, struct stack stack)
{
	size_t best = stack.depth;
	unsigned best_rank = ORIGIN_NONE + 1;
	for (size_t i = 0; i < stack.depth; i++) {
		enum frame_kind kind = profile_frame(builder->profile, stack.frames[i])->kind;
		// Any Java frame says more than the native code around it.
		unsigned rank = origin(builder, stack.frames[i]) +
				(frame_kind_is_java(kind) ? ORIGIN_APPLICATION : 0);
		if (rank >= best_rank) {
			best = i;
			best_rank = rank;
		}
	}
	return best;
}

static struct call_site find_site(struct builder *builder, uint32_t stack_id)
{
	const struct profile *profile = builder->profile;
	struct stack all = profile_stack(profile, stack_id),
		     own = state_own_frames(profile, stack_id);
	struct call_site site = {0};
	if (!own.depth)
		return site;
	if (profile_frame(profile, all.frames[all.depth - 1])->kind == FRAME_CLASS)
		site.lock = all.frames[all.depth - 1];

	struct stack waker = {all.frames + own.depth, all.depth - own.depth};
	size_t at = find_caller(builder, waker);
	site.waker = at < waker.depth ? waker.frames[at] : 0;

	// Without code, a marker says why.
	at = find_caller(builder, own);
	site.caller = own.frames[at < own.depth ? at : 0];
	bool from_java = frame_kind_is_java(profile_frame(profile, site.caller)->kind);
	if (at + 1 < own.depth &&
	    origin(builder, own.frames[at + 1]) >= (from_java ? ORIGIN_JDK : ORIGIN_SYSTEM))
		site.callee = own.frames[at + 1];
	return site;
}

struct call_site waits_find_site(const struct profile *profile, uint32_t stack)
{
	struct builder builder = {.profile = profile};
	struct call_site site = find_site(&builder, stack);
	map_clear(&builder.origins);
	return site;
}

static char *thread_title(const struct profile *profile, uint32_t labels)
{
	const char *name = profile_label(profile, labels, LABEL_THREAD);
	const char *tid = profile_label(profile, labels, LABEL_TID);
	if (tid)
		return xasprintf("%s%stid=%s", name ? name : "", name ? " " : "", tid);
	return name ? xstrdup(name) : NULL;
}

// NULL for a thread that is not the JVM's own.
static const char *jvm_pool(const struct profile *profile, uint32_t labels)
{
	switch (category_of_thread(profile_label(profile, labels, LABEL_THREAD))) {
	case CATEGORY_GC:
		return "JVM: collector";
	case CATEGORY_JIT:
		return "JVM: compiler";
	case CATEGORY_VM:
		return "JVM: services";
	default:
		return NULL;
	}
}

static uint32_t pool_name(struct builder *builder, uint32_t labels)
{
	const struct profile *profile = builder->profile;
	CLEANUP(free) char *pool = builder->view->threads ? thread_title(profile, labels) : NULL;
	if (!pool && jvm_pool(profile, labels))
		pool = xstrdup(jvm_pool(profile, labels));
	if (!pool)
		pool = spelling_pool_of(profile, labels);
	const char *process =
		builder->several_processes ? profile_label(profile, labels, LABEL_PROCESS) : NULL;
	CLEANUP(free)
	char *name = xasprintf("%s%s%s", process ? process : "", process ? ": " : "",
			       pool ? pool : "all threads");
	return intern_add(&builder->waits->names, name, strlen(name));
}

static size_t find_pool(struct builder *builder, uint32_t labels)
{
	union map_value *known = map_insert(&builder->pool_of_labels, labels);
	if (known->number)
		return known->number - 1;
	struct waits *waits = builder->waits;
	uint32_t name = pool_name(builder, labels);
	union map_value *named = map_insert(&builder->pool_of_name, name);
	if (!named->number) {
		VEC_PUSH(&waits->pools, {.name = intern_data(&waits->names, name),
					 .of_jvm = jvm_pool(builder->profile, labels)});
		named->number = waits->pools.count;
	}
	known->number = named->number;

	const char *tid = profile_label(builder->profile, labels, LABEL_TID);
	if (tid && !map_insert(&builder->threads, hash_seeded(tid, strlen(tid), name))->number++)
		waits->pools.items[known->number - 1].threads++;
	return known->number - 1;
}

// Tiers and, unless they are asked for, lines of a method are one site.
static uint64_t site_key(const struct builder *builder, struct call_site site, uint64_t seed)
{
	const struct frame *caller = profile_frame(builder->profile, site.caller);
	uint32_t key[] = {caller->name, builder->view->lines ? caller->line : 0,
			  builder->view->signatures ? caller->signature : 0, site.lock,
			  profile_frame(builder->profile, site.waker)->name};
	return hash_seeded(key, sizeof(key), seed);
}

static bool is_stuck(const struct profile *profile, const struct sample *sample,
		     enum thread_state state)
{
	uint64_t window_ns = profile->end_ns - profile->start_ns;
	return profile->start_ns && profile->end_ns > profile->start_ns &&
	       state_is_blocked(state) &&
	       sample->weight / MAX(sample->count, 1) >= window_ns - window_ns / 100;
}

// Threads whose sites read the same all get the first one's.
static void add_stuck(struct builder *builder, uint32_t labels, enum thread_state state,
		      struct call_site site)
{
	CLEANUP(free) char *title = thread_title(builder->profile, labels);
	if (!title)
		return;
	struct waits *waits = builder->waits;
	uint32_t callee = profile_frame(builder->profile, site.callee)->name;
	union map_value *first = map_insert(&builder->stuck_sites, site_key(builder, site, callee));
	if (first->number)
		site = waits->stuck.items[first->number - 1].site;
	else
		first->number = waits->stuck.count + 1;
	VEC_PUSH(&waits->stuck, {intern_string(&waits->names, title), state, site});
}

static void add_sample(struct builder *builder, const struct sample *sample, uint64_t amount)
{
	struct waits *waits = builder->waits;
	enum thread_state state = state_of_sample(builder->profile, sample);
	struct call_site site = find_site(builder, sample->stack);
	size_t pool_index = find_pool(builder, sample->labels);
	struct wait_pool *pool = &waits->pools.items[pool_index];
	pool->amount += amount;
	pool->by_state[state] += amount;

	uint64_t row_key = site_key(builder, site, pool_index);
	union map_value *known = map_insert(&builder->rows, row_key);
	if (!known->number) {
		VEC_PUSH(&pool->rows,
			 {.site = {site.caller, .lock = site.lock, .waker = site.waker}});
		known->number = pool->rows.count;
	}
	struct wait_row *row = &pool->rows.items[known->number - 1];
	row->amount += amount;
	row->by_state[state] += amount;
	uint32_t call[] = {profile_frame(builder->profile, site.callee)->name, state};
	union map_value *in_callee =
		map_insert(&builder->callees, hash_seeded(call, sizeof(call), row_key));
	in_callee->number += amount;
	if (in_callee->number > row->in_callees[state]) {
		row->in_callees[state] = in_callee->number;
		row->callees[state] = site.callee;
	}

	if (is_stuck(builder->profile, sample, state))
		add_stuck(builder, sample->labels, state, site);
}

static int compare_pools(const void *a, const void *b)
{
	const struct wait_pool *left = a, *right = b;
	return left->amount != right->amount ? COMPARE(right->amount, left->amount)
					     : strcmp(left->name, right->name);
}

static int compare_rows(const void *a, const void *b)
{
	return COMPARE(((const struct wait_row *)b)->amount, ((const struct wait_row *)a)->amount);
}

// Monitors come first: they are what deadlocks.
static int compare_stuck(const void *a, const void *b)
{
	const struct stuck_thread *left = a, *right = b;
	if (left->state != right->state)
		return COMPARE(left->state, right->state);
	int order = memcmp(&left->site, &right->site, sizeof(left->site));
	return order ? order : strverscmp(left->name, right->name);
}

struct waits *waits_create(const struct measure *measure, const struct view *view)
{
	struct waits *waits = xcalloc(1, sizeof(*waits));
	struct builder builder = {.profile = measure->profile,
				  .view = view,
				  .waits = waits,
				  .several_processes =
					  profile_has_several_processes(measure->profile)};
	VEC_FOREACH(sample, &measure->profile->samples) {
		uint64_t amount = measure_amount(measure, sample);
		if (amount)
			add_sample(&builder, sample, amount);
	}
	map_clear(&builder.origins);
	map_clear(&builder.pool_of_labels);
	map_clear(&builder.pool_of_name);
	map_clear(&builder.threads);
	map_clear(&builder.rows);
	map_clear(&builder.callees);
	map_clear(&builder.stuck_sites);

	VEC_SORT(&waits->pools, compare_pools);
	VEC_FOREACH(pool, &waits->pools)
		VEC_SORT(&pool->rows, compare_rows);
	VEC_SORT(&waits->stuck, compare_stuck);
	return waits;
}

void waits_destroy(struct waits *waits)
{
	if (!waits)
		return;
	VEC_FOREACH(pool, &waits->pools)
		VEC_FREE(&pool->rows);
	VEC_FREE(&waits->pools);
	VEC_FREE(&waits->stuck);
	intern_clear(&waits->names);
	free(waits);
}

static uint32_t copy_trimmed(struct copier *copier, uint32_t id)
{
	struct stack stack = profile_stack(copier->from, id);
	bool has_java = false, has_user = false;
	for (size_t i = 0; i < stack.depth; i++) {
		enum frame_kind kind = profile_frame(copier->from, stack.frames[i])->kind;
		has_java |= frame_kind_is_java(kind);
		has_user |= kind != FRAME_KERNEL && kind != FRAME_MARKER;
	}
	CLEANUP(vec_free) struct u32_vec kept = {0};
	for (size_t i = 0; i < stack.depth; i++) {
		enum frame_kind kind = profile_frame(copier->from, stack.frames[i])->kind;
		bool native = kind == FRAME_NATIVE || kind == FRAME_CPP || kind == FRAME_STUB;
		if (!(native && has_java) && !(kind == FRAME_KERNEL && has_user))
			VEC_PUSH(&kept, copier_frame(copier, stack.frames[i]));
	}
	return profile_add_stack(copier->to, kept.items, kept.count);
}

struct profile *waits_trim(const struct profile *profile)
{
	struct profile *trimmed = profile_create(RESOLUTION_NONE);
	profile_merge_header(trimmed, profile);
	CLEANUP(copier_clear) struct copier copier = {.to = trimmed, .from = profile};
	CLEANUP(free) uint32_t *stacks = xcalloc(intern_count(&profile->stacks), sizeof(*stacks));
	VEC_FOREACH(sample, &profile->samples) {
		struct sample copy = *sample;
		copy.labels = copier_labels(&copier, sample->labels);
		if (!event_holds_waits(&profile->events.items[sample->event]))
			copy.stack = copier_stack(&copier, sample->stack);
		else if (stacks[sample->stack])
			copy.stack = stacks[sample->stack];
		else
			copy.stack = stacks[sample->stack] = copy_trimmed(&copier, sample->stack);
		profile_add_sample(trimmed, copy);
	}
	return trimmed;
}
