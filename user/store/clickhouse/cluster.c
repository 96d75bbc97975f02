#include "store/clickhouse/cluster.h"

#include "base/alloc.h"
#include "base/text.h"
#include "store/clickhouse/row_binary.h"
#include "store/clickhouse/schema.h"
#include "store/clickhouse/sql.h"

#include <inttypes.h>

// Time for every server to learn of a new layout, and for clocks to differ.
#define LAYOUT_NOTICE_NS (900 * NS_PER_S)

struct error *cluster_connect(const struct cluster *cluster, const char *host, struct client **ret)
{
	struct url url = cluster->url;
	if (host)
		url.host = (char *)host;
	return client_create(&url, &cluster->credentials, ret);
}

static void read_layout(void *context, struct reader *row)
{
	struct cluster *cluster = context;
	struct layout layout = {.since_ns = row_get_u64(row)};
	layout.shards = row_get_u64(row);
	pthread_mutex_lock(&cluster->lock);
	bool known = false;
	VEC_FOREACH(old, &cluster->layouts)
		known |= old->since_ns == layout.since_ns && old->shards == layout.shards;
	if (!known)
		VEC_PUSH(&cluster->layouts, layout);
	pthread_mutex_unlock(&cluster->lock);
}

struct error *cluster_refresh(struct cluster *cluster)
{
	CLEANUP(error_destroy) struct error *last = NULL;
	bool answered = false;
	VEC_FOREACH(host, &cluster->hosts) {
		CLEANUP(client_destroy) struct client *node = NULL;
		struct sql_select select = {.deadline_ns = clock_monotonic_ns() + 10 * NS_PER_S,
					    .read_row = read_layout,
					    .context = cluster};
		error_destroy(last);
		last = cluster_connect(cluster, *host, &node)
			       ?: sql_select(node, &select,
					     "SELECT since_ns, shards FROM %s.layouts",
					     cluster->database);
		answered |= !last;
	}
	return answered ? NULL : TAKE(last);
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
	if (*ret <= cluster->hosts.count)
		return NULL;
	return error_hint(error_create("the store has %zu shards, but only %zu are known here",
				       *ret, cluster->hosts.count),
			  "restart the server after adding shards; they cannot be removed");
}

static void read_name(void *context, struct reader *row)
{
	struct cluster *cluster = context;
	free(cluster->name);
	cluster->name = row_get_string(row);
}

// The tables remember their cluster, so that no reader can mistake one shard for the whole.
static struct error *find_name(struct cluster *cluster, struct client *node, const char *asked)
{
	struct error *err =
		sql_select(node, &(struct sql_select){.read_row = read_name, .context = cluster},
			   "SELECT cluster FROM %s.layouts WHERE cluster != ''", cluster->database);
	if (err)
		return err;
	if (asked && cluster->name && !text_equals(asked, cluster->name))
		return error_usage("database %s belongs to the cluster '%s', not to '%s'",
				   cluster->database, cluster->name, asked);
	if (asked && !cluster->name)
		cluster->name = xstrdup(asked);
	if (cluster->name && strpbrk(cluster->name, "'\\"))
		return error_usage("the name of a cluster cannot hold quotes or backslashes");
	return NULL;
}

static void read_host(void *context, struct reader *row)
{
	struct cluster *cluster = context;
	struct row_text host = row_get_text(row);
	bool ipv6 = memchr(host.data, ':', host.size);
	VEC_PUSH(&cluster->hosts, xasprintf(ipv6 ? "[%.*s]" : "%.*s", (int)host.size, host.data));
}

static struct error *find_hosts(struct cluster *cluster, struct client *node)
{
	if (!cluster->name) {
		VEC_PUSH(&cluster->hosts, xstrdup(cluster->url.host));
		return NULL;
	}
	CLEANUP(vec_free) struct u64_vec sizes = {0};
	struct error *err =
		sql_numbers(node, &sizes,
			    "SELECT uniqExact(shard_num), uniqExact(host_name), count() "
			    "FROM system.clusters WHERE cluster = '%s'",
			    cluster->name);
	if (err)
		return err;
	if (sizes.count != 3 || !sizes.items[0])
		return error_hint(
			error_usage("ClickHouse knows no cluster '%s'", cluster->name),
			"`SELECT * FROM system.clusters` lists those of <remote_servers>");
	if (sizes.items[1] != sizes.items[0] || sizes.items[2] != sizes.items[0])
		return error_hint(
			error_create("the cluster '%s' has replicas, or shards that share "
				     "a host",
				     cluster->name),
			"define a cluster in which each shard is one host of its own");
	return sql_select(node, &(struct sql_select){.read_row = read_host, .context = cluster},
			  "SELECT host_name FROM system.clusters WHERE cluster = '%s' "
			  "ORDER BY shard_num",
			  cluster->name);
}

static struct error *execute_everywhere(const struct cluster *cluster, const char *statement)
{
	VEC_FOREACH(host, &cluster->hosts) {
		CLEANUP(client_destroy) struct client *node = NULL;
		struct error *err = cluster_connect(cluster, *host, &node);
		if (!err)
			err = statement ? sql_execute(node, "%s", statement)
					: schema_migrate(node, cluster->database, cluster->name);
		if (err)
			return error_wrap(err, "cannot set up the shard on %s", *host);
	}
	return NULL;
}

// Needs every shard, but only the first time that a server meets these shards.
static struct error *record_layout(struct cluster *cluster)
{
	size_t recorded;
	struct error *err = cluster_shards_at(cluster, UINT64_MAX, &recorded);
	bool first = !cluster->layouts.count;
	if (err || (!first && recorded == cluster->hosts.count))
		return err;
	CLEANUP(free)
	char *insert = xasprintf("INSERT INTO %s.layouts SELECT toUInt64(%" PRIu64 "), "
				 "toUInt64(%zu), '%s'",
				 cluster->database,
				 first ? 0 : clock_unix_ns() + (uint64_t)LAYOUT_NOTICE_NS,
				 cluster->hosts.count, cluster->name ?: "");
	return execute_everywhere(cluster, NULL)
		       ?: execute_everywhere(cluster, insert) ?: cluster_refresh(cluster);
}

static struct error *parse_location(struct cluster *cluster, const char *location)
{
	struct error *err = url_parse(location, &cluster->url);
	if (err)
		return err;
	if (!cluster->url.port)
		cluster->url.port = text_ends_with(cluster->url.scheme, "s") ? 8443 : 8123;
	cluster->database = cluster->url.path[0] ? cluster->url.path + 1 : "smolder";
	if (!sql_is_name(cluster->database))
		return error_usage("the name of a database may hold letters, digits and '_' only");
	return NULL;
}

static struct error *discover(struct cluster *cluster, const struct store_options *options)
{
	CLEANUP(client_destroy) struct client *node = NULL;
	struct error *err = cluster_connect(cluster, NULL, &node);
	cluster->has_details = true;
	if (!err)
		err = options->writable
			      ? schema_migrate(node, cluster->database, NULL)
			      : schema_check(node, cluster->database, &cluster->has_details);
	if (!err)
		err = find_name(cluster, node, options->cluster) ?: find_hosts(cluster, node);
	if (err || !options->writable)
		return err;
	return schema_migrate(node, cluster->database, cluster->name)
		       ?: cluster_refresh(cluster) ?: record_layout(cluster);
}

struct error *cluster_open(const struct store_options *options, struct cluster **ret)
{
	CLEANUP(cluster_destroy) struct cluster *cluster = xcalloc(1, sizeof(*cluster));
	pthread_mutex_init(&cluster->lock, NULL);
	cluster->credentials = (struct credentials){options->token_file, options->header_file};
	struct error *err =
		parse_location(cluster, options->location) ?: discover(cluster, options);
	if (!err)
		*ret = TAKE(cluster);
	return err;
}

void cluster_destroy(struct cluster *cluster)
{
	if (!cluster)
		return;
	VEC_FOREACH(host, &cluster->hosts)
		free(*host);
	VEC_FREE(&cluster->hosts);
	VEC_FREE(&cluster->layouts);
	free(cluster->name);
	url_clear(&cluster->url);
	free(cluster);
}
