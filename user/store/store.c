#include "store/store.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "store/backend.h"

#include <errno.h>

// A location without a scheme is a folder, for the first.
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
	return store->backend->write(store, windows, count);
}

struct error *store_maintain(struct store *store, uint64_t now_ns)
{
	return store->backend->maintain(store, now_ns);
}

struct error *store_query(struct store *store, const struct store_query *query,
			  struct profile **ret)
{
	CLEANUP(profile_destroy) struct profile *result = profile_create(query->resolution_ns);
	struct error *err = store->backend->query(store, query, result);
	if (!err)
		*ret = TAKE(result);
	return err;
}

struct error *store_extent(struct store *store, struct store_extent *ret)
{
	*ret = (struct store_extent){0};
	return store->backend->extent(store, ret);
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
