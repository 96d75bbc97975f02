#include "store/store.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "store/backend.h"
#include "store/levels.h"
#include "store/window_limits.h"

#include <errno.h>

#define DAMAGE_MEMORY_NS (600 * NS_PER_S)

// A location without a scheme is a folder, which the first back end handles.
static const struct store_backend *const backends[] = {
	&sqlite_backend,
	&clickhouse_backend,
	&remote_backend,
};

static const struct store_backend *find_backend(const char *location)
{
	for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
		for (const char *const *scheme = backends[i]->schemes; *scheme; scheme++)
			if (text_starts_with(location, *scheme))
				return backends[i];
	return strstr(location, "://") ? NULL : backends[0];
}

struct error *store_open(const struct store_options *options, struct store **ret)
{
	// Messages give only the scheme, because the rest may hold a password.
	const char *location = options->location;
	int scheme_length = (int)strcspn(location, ":");
	const struct store_backend *backend = find_backend(location);
	if (!backend)
		return error_hint(error_usage("there is no kind of store called '%.*s'",
					      scheme_length, location),
				  "give a folder, a clickhouse:// URL, or the http:// URL of an "
				  "agent or server");
	if (options->writable && !backend->write)
		return error_hint(
			error_usage("a store at a %.*s URL can only be read", scheme_length,
				    location),
			"give a folder; to send windows to a server, use `smolder agent --push`");
	struct error *err = backend->open(options, ret);
	if (!err)
		(*ret)->backend = backend;
	return err;
}

void store_close(struct store *store)
{
	if (store)
		store->backend->close(store);
}

struct error *store_write(struct store *store, const struct window *windows, size_t count)
{
	CLEANUP(free) struct level_amounts *levels = xcalloc(count + 1, sizeof(*levels));
	for (size_t i = 0; i < count; i++) {
		window_apply_limits(windows[i].profile);
		levels_integrate(windows[i].profile, &levels[i]);
	}
	struct error *err = store->backend->write(store, windows, count);
	for (size_t i = 0; i < count; i++) {
		levels_restore(windows[i].profile, &levels[i]);
		VEC_FREE(&levels[i]);
	}
	return err;
}

struct error *store_maintain(struct store *store, uint64_t now_ns)
{
	return store->backend->maintain(store, now_ns);
}

static uint64_t recently_left_out(const struct store *store)
{
	uint64_t then_ns = store->left_out_ns;
	return clock_monotonic_ns() - then_ns < DAMAGE_MEMORY_NS ? store->left_out : 0;
}

// Callers show only the first few warnings, so this one goes before the others.
static void report_damage(struct store *store, struct damage *damage, struct profile *result)
{
	if (damage->windows.count >= recently_left_out(store)) {
		store->left_out = damage->windows.count;
		store->left_out_ns = clock_monotonic_ns();
	}
	CLEANUP(free) char *text = damage_describe(damage);
	profile_warn(result, "%s", text);
	const char **warnings = result->warnings.items;
	const char *newest = warnings[result->warnings.count - 1];
	memmove(warnings + 1, warnings, (result->warnings.count - 1) * sizeof(*warnings));
	warnings[0] = newest;
}

struct error *store_query(struct store *store, const struct store_query *query,
			  struct profile **ret)
{
	CLEANUP(profile_destroy)
	struct profile *result =
		profile_create(query->spans ? RESOLUTION_EXACT : query->resolution_ns);
	CLEANUP(damage_clear) struct damage damage = {0};
	struct error *err = store->backend->query(store, query, result, &damage);
	if (err)
		return err;
	if (damage.windows.count)
		report_damage(store, &damage, result);
	*ret = TAKE(result);
	return NULL;
}

bool store_is_caveat(const char *warning)
{
	return text_starts_with(warning, STORE_CAVEAT);
}

struct error *store_extent(struct store *store, struct store_extent *ret)
{
	*ret = (struct store_extent){0};
	return store->backend->extent(store, ret);
}

struct error *store_health(struct store *store, struct store_health *ret)
{
	const struct store_backend *backend = store->backend;
	uint64_t found = 0;
	struct error *err = backend->count_damaged ? backend->count_damaged(store, &found) : NULL;
	*ret = (struct store_health){MAX(found, recently_left_out(store))};
	return err;
}

uint64_t store_replacements(const struct store *store)
{
	return store->replacements;
}

struct error *store_query_check(const struct store_query *query, const struct profile *result)
{
	struct error *err = NULL;
	if (query->deadline_ns && clock_monotonic_ns() > query->deadline_ns) {
		err = error_create("the query takes too long");
		err->errnum = ETIMEDOUT;
	} else if (query->max_memory && profile_memory(result) > query->max_memory) {
		err = error_create("the answer would take more than %s",
				   size_format(query->max_memory).text);
		err->errnum = EFBIG;
	}
	return err ? error_hint(err, "ask for a shorter range, or select by a label") : NULL;
}

bool store_query_keeps_label(const struct store_query *query, const char *key)
{
	VEC_FOREACH(kept, &query->labels)
		if (text_equals(*kept, key))
			return true;
	return query->all_labels;
}
