#include "profile/analysis/waits.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/map.h"
#include "profile/model/classify.h"
#include "profile/model/distribution.h"
#include "profile/model/spelling.h"

#include <string.h>

struct builder {
	const struct profile *profile;
	const struct view *view;
	struct waits *waits;
	struct map pool_of_labels; // the index of the pool plus 1
	struct map pool_of_name;   // likewise, by the id of its name
	// The keys of these maps are hashes of the fields that tell their entries apart.
	struct map threads, places, rows, callees, details, stuck_sites;
	struct call_sites sites;
	bool several_processes;
};

// Returns a phrase for what a wait was on, or NULL. The phrase lives as long as the struct waits.
static const char *detail_of(struct builder *builder, uint32_t labels)
{
	const char *peer = profile_label(builder->profile, labels, LABEL_PEER);
	const char *holder = profile_label(builder->profile, labels, LABEL_HOLDER);
	const char *quota = profile_label(builder->profile, labels, LABEL_CPU_QUOTA);
	CLEANUP(free) char *pool = holder && !builder->view->threads ? spelling_pool(holder) : NULL;
	CLEANUP(free)
	char *phrase = peer	? xasprintf("peer %s", peer)
		       : holder ? xasprintf("held by %s", pool ?: holder)
		       : quota	? xasprintf("quota of %s CPUs", quota)
				: NULL;
	if (state_awaits_carrier(builder->profile, labels))
		return intern_string(&builder->waits->names, "waiting for a carrier");
	if (profile_label(builder->profile, labels, LABEL_PINNED)) {
		CLEANUP(free) char *cause = phrase;
		phrase = xasprintf("%s%spinned", cause ?: "", cause ? ", " : "");
	}
	return phrase ? intern_string(&builder->waits->names, phrase) : NULL;
}

static char *thread_title(const struct profile *profile, uint32_t labels)
{
	const char *name = profile_label(profile, labels, LABEL_THREAD);
	const char *tid = profile_label(profile, labels, LABEL_TID);
	if (tid)
		return xasprintf("%s%stid=%s", name ? name : "", name ? " " : "", tid);
	return name ? xstrdup(name) : NULL;
}

// Returns NULL for a thread that is not the JVM's own.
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
	// With a small seed, short texts often get the same hash.
	uint64_t seed = hash_bytes(&name, sizeof(name));
	if (tid && !map_insert(&builder->threads, hash_seeded(tid, strlen(tid), seed))->number++)
		waits->pools.items[known->number - 1].threads++;
	return known->number - 1;
}

// All tiers of a method are one site, and so are all of its lines, unless --lines is given.
static uint64_t site_key(const struct builder *builder, struct call_site site, uint64_t seed)
{
	const struct frame *caller = profile_frame(builder->profile, site.caller);
	uint32_t key[] = {caller->name, builder->view->lines ? caller->line : 0,
			  builder->view->signatures ? caller->signature : 0, site.lock,
			  profile_frame(builder->profile, site.waker)->name};
	return hash_seeded(key, sizeof(key), seed);
}

static bool fills_window(const struct profile *profile, uint64_t length_ns)
{
	uint64_t window_ns = profile->end_ns - profile->start_ns;
	return profile->start_ns && profile->end_ns > profile->start_ns &&
	       length_ns >= window_ns - window_ns / 100;
}

// Threads whose sites have the same names all get the site of the first such thread.
static void add_stuck(struct builder *builder, uint32_t labels, enum thread_state state,
		      struct call_site site)
{
	CLEANUP(free) char *title = thread_title(builder->profile, labels);
	// Without an id, a sample of virtual threads can stand for many.
	if (!title || (profile_label(builder->profile, labels, LABEL_VIRTUAL) &&
		       !profile_label(builder->profile, labels, LABEL_TID)))
		return;
	struct waits *waits = builder->waits;
	uint32_t callee = profile_frame(builder->profile, site.callee)->name;
	union map_value *first = map_insert(&builder->stuck_sites, site_key(builder, site, callee));
	if (first->number)
		site = waits->stuck.items[first->number - 1].site;
	else
		first->number = waits->stuck.count + 1;
	VEC_PUSH(&waits->stuck,
		 {intern_string(&waits->names, title), state, site, detail_of(builder, labels)});
}

static uint64_t row_key_of(uint64_t place_key, enum thread_state state)
{
	return hash_seeded(&state, sizeof(state), place_key);
}

static struct wait_detail *find_detail(struct builder *builder, struct wait_row *row,
				       uint64_t row_key, const char *phrase)
{
	union map_value *known =
		map_insert(&builder->details, hash_seeded(&phrase, sizeof(phrase), row_key));
	if (!known->number) {
		VEC_PUSH(&row->details, {phrase});
		known->number = row->details.count;
	}
	return &row->details.items[known->number - 1];
}

static void add_virtual_amounts(struct builder *builder, uint32_t labels, uint64_t amount)
{
	struct waits *waits = builder->waits;
	waits->unmounted += profile_label(builder->profile, labels, LABEL_UNMOUNTED) ? amount : 0;
	waits->pinned += profile_label(builder->profile, labels, LABEL_PINNED) ? amount : 0;
	waits->without_carrier += state_awaits_carrier(builder->profile, labels) ? amount : 0;
}

static void add_sample(struct builder *builder, const struct sample *sample, uint64_t amount)
{
	enum thread_state state = state_of_sample(builder->profile, sample);
	struct call_site site = call_sites_find(&builder->sites, sample->stack);
	size_t pool_index = find_pool(builder, sample->labels);
	struct wait_pool *pool = &builder->waits->pools.items[pool_index];
	pool->amount += amount;
	pool->by_state[state] += amount;
	add_virtual_amounts(builder, sample->labels, amount);

	uint64_t place_key = site_key(builder, site, pool_index);
	map_insert(&builder->places, place_key)->number += amount;
	uint64_t row_key = row_key_of(place_key, state);
	union map_value *known = map_insert(&builder->rows, row_key);
	if (!known->number) {
		VEC_PUSH(&pool->rows, {site, state, .place = place_key});
		known->number = pool->rows.count;
	}
	struct wait_row *row = &pool->rows.items[known->number - 1];
	row->total.amount += amount;
	const char *phrase = detail_of(builder, sample->labels);
	if (phrase)
		find_detail(builder, row, row_key, phrase)->total.amount += amount;

	uint32_t callee = profile_frame(builder->profile, site.callee)->name;
	union map_value *in_callee =
		map_insert(&builder->callees, hash_seeded(&callee, sizeof(callee), row_key));
	in_callee->number += amount;
	if (in_callee->number > row->in_callee) {
		row->in_callee = in_callee->number;
		row->site.callee = site.callee;
	}

	if (state_is_blocked(state) &&
	    fills_window(builder->profile, sample->weight / MAX(sample->count, 1)))
		add_stuck(builder, sample->labels, state, site);
}

static void add_durations(struct wait_total *total, const struct distribution *distribution)
{
	histogram_merge(&total->durations, &distribution->histogram);
	total->estimated |= distribution->estimated;
}

static void offer_longest(struct builder *builder, const struct distribution *distribution,
			  struct long_wait wait)
{
	struct waits *waits = builder->waits;
	size_t at = waits->longest_count;
	while (at && waits->longest[at - 1].length_ns < wait.length_ns)
		at--;
	if (at == MAX_LONGEST_WAITS)
		return;
	waits->longest_count = MIN(waits->longest_count + 1, MAX_LONGEST_WAITS);
	memmove(waits->longest + at + 1, waits->longest + at,
		(waits->longest_count - at - 1) * sizeof(wait));
	CLEANUP(free) char *title = thread_title(builder->profile, distribution->labels);
	wait.thread = title ? intern_string(&waits->names, title) : wait.thread;
	waits->longest[at] = wait;
}

// A distribution names no event. It belongs to this measure's event if that event has samples in
// the same row.
static void add_distribution(struct builder *builder, const struct measure *measure,
			     const struct distribution *distribution)
{
	struct sample like = {.count = 1,
			      .weight = 1,
			      .event = measure->event,
			      .stack = distribution->stack,
			      .labels = distribution->labels};
	if (!measure_amount(measure, &like))
		return;
	enum thread_state state = state_of_sample(builder->profile, &like);
	struct call_site site = call_sites_find(&builder->sites, like.stack);
	const union map_value *pool_number =
		map_find(&builder->pool_of_name, pool_name(builder, like.labels));
	if (!pool_number)
		return;
	uint64_t row_key = row_key_of(site_key(builder, site, pool_number->number - 1), state);
	const union map_value *row_number = map_find(&builder->rows, row_key);
	if (!row_number)
		return;
	struct wait_pool *pool = &builder->waits->pools.items[pool_number->number - 1];
	struct wait_row *row = &pool->rows.items[row_number->number - 1];
	add_durations(&row->total, distribution);
	const char *phrase = detail_of(builder, like.labels);
	if (phrase)
		add_durations(&find_detail(builder, row, row_key, phrase)->total, distribution);

	uint64_t length_ns = distribution->histogram.max_ns;
	if (!pool->of_jvm && distribution->longest_start_ns &&
	    !fills_window(builder->profile, length_ns))
		offer_longest(builder, distribution,
			      (struct long_wait){distribution->longest_start_ns, length_ns,
						 pool->name, state, site, phrase});
}

static int compare_pools(const void *a, const void *b)
{
	const struct wait_pool *left = a, *right = b;
	return left->amount != right->amount ? COMPARE(right->amount, left->amount)
					     : strcmp(left->name, right->name);
}

static int compare_rows(const void *a, const void *b)
{
	const struct wait_row *left = a, *right = b;
	return COMPARE(right->place_amount, left->place_amount)
		       ?: COMPARE(left->place, right->place)
		       ?: COMPARE(right->total.amount, left->total.amount);
}

static int compare_details(const void *a, const void *b)
{
	const struct wait_detail *left = a, *right = b;
	return COMPARE(right->total.amount, left->total.amount)
		       ?: strcmp(left->phrase, right->phrase);
}

static void sort_rows(const struct builder *builder, struct wait_pool *pool)
{
	VEC_FOREACH(row, &pool->rows) {
		row->place_amount = map_find(&builder->places, row->place)->number;
		VEC_SORT(&row->details, compare_details);
	}
	VEC_SORT(&pool->rows, compare_rows);
}

// Monitors come first, because they are the likeliest to be deadlocked.
static int compare_stuck(const void *a, const void *b)
{
	const struct stuck_thread *left = a, *right = b;
	if (left->state != right->state)
		return COMPARE(left->state, right->state);
	int order = memcmp(&left->site, &right->site, sizeof(left->site));
	order = order ?: strcmp(left->detail ?: "", right->detail ?: "");
	return order ? order : strverscmp(left->name, right->name);
}

struct waits *waits_create(const struct measure *measure, const struct view *view)
{
	struct waits *waits = xcalloc(1, sizeof(*waits));
	struct builder builder = {.profile = measure->profile,
				  .view = view,
				  .waits = waits,
				  .sites.profile = measure->profile,
				  .several_processes =
					  profile_has_several_processes(measure->profile)};
	VEC_FOREACH(sample, &measure->profile->samples) {
		uint64_t amount = measure_amount(measure, sample);
		if (amount)
			add_sample(&builder, sample, amount);
	}
	VEC_FOREACH(distribution, &measure->profile->distributions)
		if (distribution->kind == DISTRIBUTION_WAITS)
			add_distribution(&builder, measure, distribution);
	VEC_FOREACH(pool, &waits->pools)
		sort_rows(&builder, pool);
	call_sites_clear(&builder.sites);
	map_clear(&builder.places);
	map_clear(&builder.details);
	map_clear(&builder.pool_of_labels);
	map_clear(&builder.pool_of_name);
	map_clear(&builder.threads);
	map_clear(&builder.rows);
	map_clear(&builder.callees);
	map_clear(&builder.stuck_sites);

	VEC_SORT(&waits->pools, compare_pools);
	VEC_SORT(&waits->stuck, compare_stuck);
	return waits;
}

void waits_destroy(struct waits *waits)
{
	if (!waits)
		return;
	VEC_FOREACH(pool, &waits->pools) {
		VEC_FOREACH(row, &pool->rows) {
			VEC_FOREACH(detail, &row->details)
				histogram_clear(&detail->total.durations);
			VEC_FREE(&row->details);
			histogram_clear(&row->total.durations);
		}
		VEC_FREE(&pool->rows);
	}
	VEC_FREE(&waits->pools);
	VEC_FREE(&waits->stuck);
	intern_clear(&waits->names);
	free(waits);
}
