#include "store/clickhouse/cluster.h"

#include "base/alloc.h"
#include "base/text.h"
#include "store/clickhouse/migrate.h"
#include "store/clickhouse/row_binary.h"
#include "store/clickhouse/schema.h"

#include <errno.h>
#include <inttypes.h>

// A new layout takes effect this much later, so that every server learns of it in time even if
// clocks differ.
#define LAYOUT_NOTICE_NS (900 * NS_PER_S)

static void add_layout(struct cluster *cluster, struct layout layout)
{
	pthread_mutex_lock(&cluster->lock);
	bool known = false;
	VEC_FOREACH(old, &cluster->layouts)
		known |= old->since_ns == layout.since_ns && old->shards == layout.shards;
	if (!known)
		VEC_PUSH(&cluster->layouts, layout);
	pthread_mutex_unlock(&cluster->lock);
}

// Only the thread that opens or maintains the store changes the layouts, so that thread needs no
// lock to read them.
static struct error *write_layouts(const struct cluster *cluster, struct sql_connection *node)
{
	struct error *err = NULL;
	for (size_t i = 0; !err && i < cluster->layouts.count; i++)
		err = sql_execute(node,
				  "INSERT INTO %s.layouts VALUES (%" PRIu64 ", %" PRIu64 ", '%s')",
				  cluster->database, cluster->layouts.items[i].since_ns,
				  cluster->layouts.items[i].shards, cluster->name ?: "");
	return err;
}

// Learns the layouts that this replica has, and gives it those that it lacks.
static struct error *exchange_layouts(struct cluster *cluster, struct replica *replica)
{
	CLEANUP(sql_disconnect) struct sql_connection *node = NULL;
	CLEANUP(vec_free) struct u64_vec found = {0};
	struct error *err = sql_connect(&replica->server, &node)
				    ?: sql_numbers(node, &found,
						   "SELECT since_ns, shards, toUInt64(max(cluster "
						   "= '%s')) FROM %s.layouts "
						   "GROUP BY since_ns, shards",
						   cluster->name ?: "", cluster->database);
	size_t named = 0; // a single node's layout lacks the name of the cluster that it has joined
	for (size_t i = 0; i + 2 < found.count; i += 3) {
		add_layout(cluster, (struct layout){found.items[i], found.items[i + 1]});
		named += found.items[i + 2];
	}
	if (err && err->errnum == ENOENT)
		replica->is_set_up = false; // it has come back with an empty disk
	return err || named == cluster->layouts.count ? err : write_layouts(cluster, node);
}

// Sets up every replica and exchanges layouts with it, even after a failure. `ret_answered` says
// whether any node has answered.
static struct error *visit_all(struct cluster *cluster, bool *ret_answered)
{
	struct error *worst = NULL;
	*ret_answered = false;
	VEC_FOREACH(set, &cluster->shards) {
		CLEANUP(replica_link_clear) struct replica_link link = {set};
		replica_keep_worst(&worst, migrate_replicas(&link));
		VEC_FOREACH(replica, &set->replicas) {
			if (!replica->is_set_up)
				continue;
			struct error *err = exchange_layouts(cluster, replica);
			*ret_answered |= !err;
			replica_keep_worst(&worst, err);
		}
	}
	return worst;
}

struct error *cluster_refresh(struct cluster *cluster)
{
	bool answered;
	CLEANUP(error_destroy) struct error *err = visit_all(cluster, &answered);
	return err && (!answered || err->errnum != EHOSTDOWN) ? TAKE(err) : NULL;
}

static size_t count_shards(struct cluster *cluster, uint64_t start_ns)
{
	size_t count = 0;
	pthread_mutex_lock(&cluster->lock);
	VEC_FOREACH(layout, &cluster->layouts)
		if (layout->since_ns <= start_ns)
			count = MAX(count, layout->shards);
	pthread_mutex_unlock(&cluster->lock);
	return count;
}

struct error *cluster_shards_at(struct cluster *cluster, uint64_t start_ns, size_t *ret)
{
	*ret = MAX(count_shards(cluster, start_ns), 1);
	if (*ret <= cluster->shards.count)
		return NULL;
	return error_hint(error_create("the store has %zu shards, but only %zu are known here",
				       *ret, cluster->shards.count),
			  "restart the server after adding shards; shards cannot be removed");
}

static void read_name(void *context, struct reader *row)
{
	char **name = context;
	free(*name);
	*name = row_get_string(row);
}

// The tables record their cluster's name, so that no reader mistakes one shard for the whole store.
static struct error *find_name(struct cluster *cluster, struct sql_connection *node,
			       const struct store_options *options)
{
	uint64_t version = 0;
	CLEANUP(free) char *name = NULL;
	struct error *err = migrate_read_version(node, cluster->database, &version);
	if (!err && version)
		err = sql_select(
			node, &(struct sql_select){.read_row = read_name, .context = &name},
			"SELECT cluster FROM %s.layouts ORDER BY cluster", cluster->database);
	if (err)
		return err;
	if (!name && !options->writable)
		return error_hint(error_create("database %s holds no store", cluster->database),
				  "`smolder serve` creates its tables");
	free(cluster->name);
	cluster->name = name && *name ? TAKE(name) : NULL;
	const char *asked = options->cluster;
	if (asked && cluster->name && !text_equals(asked, cluster->name))
		return error_usage("database %s belongs to the cluster '%s', not to '%s'",
				   cluster->database, cluster->name, asked);
	if (asked && !cluster->name)
		cluster->name = xstrdup(asked);
	if (cluster->name && strpbrk(cluster->name, "'\\"))
		return error_usage("the name of a cluster cannot hold quotes or backslashes");
	return NULL;
}

// Takes ownership of `host`. Every node has the URL's port and login.
static void add_replica(struct cluster *cluster, size_t number, char *host)
{
	VEC_PUSH(&cluster->hosts, host);
	if (!cluster->shards.count ||
	    cluster->shards.items[cluster->shards.count - 1].number != number)
		VEC_PUSH(&cluster->shards, {cluster->database, cluster->name, number});
	struct replica replica = {{cluster->entries.items[0], cluster->credentials}};
	replica.server.url.host = host;
	VEC_PUSH(&cluster->shards.items[cluster->shards.count - 1].replicas, replica);
}

static void read_host(void *cluster, struct reader *row)
{
	uint64_t number = row_get_u64(row);
	struct row_text host = row_get_text(row);
	bool ipv6 = memchr(host.data, ':', host.size);
	add_replica(cluster, number,
		    xasprintf(ipv6 ? "[%.*s]" : "%.*s", (int)host.size, host.data));
}

static struct error *check_hosts(const struct cluster *cluster)
{
	if (!cluster->hosts.count)
		return error_hint(error_usage("ClickHouse knows no cluster '%s'", cluster->name),
				  "`SELECT * FROM system.clusters` lists the clusters that "
				  "<remote_servers> defines");
	VEC_FOREACH(host, &cluster->hosts)
		for (char *const *other = cluster->hosts.items; other < host; other++)
			if (text_equals(*host, *other))
				return error_hint(
					error_usage("the cluster '%s' lists the host %s twice",
						    cluster->name, *host),
					"define a cluster in which each replica has a host of its "
					"own");
	VEC_FOREACH(set, &cluster->shards)
		if (set->replicas.count > MAX_REPLICAS)
			return error_usage("a shard can have at most %d replicas", MAX_REPLICAS);
	return NULL;
}

static struct error *discover(struct cluster *cluster, const struct url *entry,
			      const struct store_options *options)
{
	struct sql_server server = {*entry, cluster->credentials};
	CLEANUP(sql_disconnect) struct sql_connection *node = NULL;
	struct error *err = sql_connect(&server, &node) ?: find_name(cluster, node, options);
	if (err)
		return err;
	if (cluster->name)
		return sql_select(node,
				  &(struct sql_select){.read_row = read_host, .context = cluster},
				  "SELECT toUInt64(shard_num), host_name FROM system.clusters "
				  "WHERE cluster = '%s' ORDER BY shard_num, replica_num",
				  cluster->name)
			       ?: check_hosts(cluster);
	if (cluster->entries.count > 1)
		return error_hint(error_usage("the URL has several hosts, but they are no cluster"),
				  "name their cluster with `smolder serve --cluster`");
	add_replica(cluster, 1, xstrdup(entry->host));
	return NULL;
}

// Every node must answer, but only the first time that a server meets these shards.
static struct error *record_layout(struct cluster *cluster)
{
	bool answered;
	CLEANUP(error_destroy) struct error *failure = visit_all(cluster, &answered);
	if (!answered)
		return TAKE(failure);
	size_t recorded;
	struct error *err = cluster_shards_at(cluster, UINT64_MAX, &recorded);
	bool first = !cluster->layouts.count;
	if (err || (!first && recorded == cluster->shards.count))
		return err;
	if (failure)
		return TAKE(failure);
	add_layout(cluster, (struct layout){first ? 0 : clock_unix_ns() + LAYOUT_NOTICE_NS,
					    cluster->shards.count});
	return visit_all(cluster, &answered);
}

// The hosts are separated by commas, and share the login, the port and the path.
static struct error *parse_entries(struct cluster *cluster, const char *location)
{
	const char *start = strstr(location, "://") + strlen("://"), *end = strchrnul(start, '/');
	const char *at = memrchr(start, '@', end - start);
	start = at ? at + 1 : start;
	CLEANUP(free) char *hosts = xstrndup(start, end - start);
	unsigned port = 0;
	for (char *rest = hosts, *host; (host = strsep(&rest, ","));) {
		CLEANUP(free)
		char *text = xasprintf("%.*s%s%s", (int)(start - location), location, host, end);
		struct url url;
		struct error *err = url_parse(text, &url);
		if (err)
			return err;
		VEC_PUSH(&cluster->entries, url);
		if (port && url.port && url.port != port)
			return error_usage(
				"the hosts of a cluster must all have the same HTTP port");
		port = url.port ?: port;
	}
	VEC_FOREACH(url, &cluster->entries)
		url->port = port ?: text_ends_with(url->scheme, "s") ? 8443 : 8123;
	const char *path = cluster->entries.items[0].path;
	cluster->database = path[0] ? path + 1 : "smolder";
	if (!sql_is_name(cluster->database))
		return error_usage("the name of a database may hold letters, digits and '_' only");
	return NULL;
}

struct error *cluster_open(const struct store_options *options, struct cluster **ret)
{
	CLEANUP(cluster_destroy) struct cluster *cluster = xcalloc(1, sizeof(*cluster));
	pthread_mutex_init(&cluster->lock, NULL);
	cluster->credentials = (struct credentials){options->token_file, options->header_file};
	struct error *err = parse_entries(cluster, options->location);
	if (err)
		return err;
	VEC_FOREACH(entry, &cluster->entries) {
		error_discard(err);
		err = discover(cluster, entry, options);
		if (!err || err->usage || cluster->hosts.count)
			break;
	}
	if (!err && options->writable)
		err = record_layout(cluster);
	if (!err)
		*ret = TAKE(cluster);
	return err;
}

void cluster_destroy(struct cluster *cluster)
{
	if (!cluster)
		return;
	VEC_FOREACH(set, &cluster->shards)
		VEC_FREE(&set->replicas);
	VEC_FREE(&cluster->shards);
	VEC_FOREACH(host, &cluster->hosts)
		free(*host);
	VEC_FREE(&cluster->hosts);
	VEC_FOREACH(url, &cluster->entries)
		url_clear(url);
	VEC_FREE(&cluster->entries);
	VEC_FREE(&cluster->layouts);
	free(cluster->name);
	free(cluster);
}
