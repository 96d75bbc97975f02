#include "store/clickhouse/replicas.h"

#include "base/alloc.h"
#include "store/clickhouse/row_binary.h"
#include "store/clickhouse/schema.h"

#include <errno.h>
#include <inttypes.h>

// How long a replica may take to say how it is, if there is another to ask.
#define INSPECT_TIMEOUT_NS (5 * NS_PER_S)
#define COPY_TIMEOUT_NS (10 * NS_PER_S)
#define SLOW_FAILURE_NS (3 * NS_PER_S)
#define SLOW_FOR_NS (60 * NS_PER_S)
// With this much delay, a replica is catching up and is not waited for.
#define FAR_BEHIND_S (COPY_TIMEOUT_NS / NS_PER_S)
#define FIRST_POLL_US 10000
#define LONGEST_POLL_US 200000

void replica_link_clear(struct replica_link *link)
{
	for (size_t i = 0; i < MAX_REPLICAS; i++)
		sql_disconnect(TAKE(link->connections[i]));
}

static size_t index_of(const struct replica_link *link, const struct replica *replica)
{
	return replica - link->set->replicas.items;
}

struct error *replica_connect(struct replica_link *link, const struct replica *replica,
			      struct sql_connection **ret)
{
	size_t index = index_of(link, replica);
	struct sql_connection **connection = &link->connections[index];
	struct error *err =
		*connection ? NULL
			    : sql_connect(&link->set->replicas.items[index].server, connection);
	*ret = *connection;
	return err;
}

static bool is_slow(const struct replica *replica, uint64_t now_ns)
{
	return replica->slow_until_ns > now_ns;
}

size_t replicas_in_order(const struct replica_set *set, struct replica *ret[MAX_REPLICAS])
{
	uint64_t now_ns = clock_monotonic_ns();
	struct replica *slow[MAX_REPLICAS];
	size_t count = 0, slow_count = 0;
	VEC_FOREACH(replica, &set->replicas) {
		if (is_slow(replica, now_ns))
			slow[slow_count++] = replica;
		else
			ret[count++] = replica;
	}
	for (size_t i = 0; i < slow_count; i++)
		ret[count++] = slow[i];
	return count;
}

void replica_note_failure(struct replica *replica, uint64_t start_ns)
{
	uint64_t now_ns = clock_monotonic_ns();
	if (now_ns - start_ns > SLOW_FAILURE_NS)
		replica->slow_until_ns = now_ns + SLOW_FOR_NS;
}

void replica_keep_worst(struct error **kept, struct error *err)
{
	if (err && (!*kept || (*kept)->errnum == EHOSTDOWN)) {
		error_destroy(*kept);
		*kept = err;
	} else {
		error_discard(err);
	}
}

static unsigned read_table_bit(struct reader *row)
{
	CLEANUP(free) char *name = row_get_string(row);
	return 1U << schema_find_table(name) & ALL_TABLES;
}

static void read_table(void *context, struct reader *row)
{
	struct replica_state *state = context;
	unsigned table = read_table_bit(row);
	state->tables |= table;
	state->replicated |= reader_u8(row) ? table : 0;
}

static void read_progress(void *context, struct reader *row)
{
	struct replica_state *state = context;
	state->is_cut_off = row_get_u64(row);
	state->missing_parts = row_get_u64(row);
	state->delay_s = row_get_u64(row);
}

struct error *replica_inspect(struct replica_link *link, struct replica *replica,
			      struct replica_state *ret)
{
	const struct replica_set *set = link->set;
	uint64_t start_ns = clock_monotonic_ns();
	bool has_choice = set->replicas.count > 1 && !is_slow(replica, start_ns);
	struct sql_select select = {start_ns + INSPECT_TIMEOUT_NS * (has_choice ? 1 : 4),
				    .read_row = read_table, .context = ret};
	*ret = (struct replica_state){0};
	struct sql_connection *node;
	struct error *err =
		replica_connect(link, replica, &node)
			?: sql_select(node, &select,
				      "SELECT name, toUInt8(engine LIKE 'Replicated%%') "
				      "FROM system.tables WHERE database = '%s'",
				      set->database);
	select.read_row = read_progress;
	if (!err && ret->replicated)
		err = sql_select(node, &select,
				 "SELECT toUInt64(max(is_readonly OR is_session_expired)), "
				 "toUInt64(sum(inserts_in_queue)), toUInt64(max(absolute_delay)) "
				 "FROM system.replicas WHERE database = '%s'",
				 set->database);
	if (err)
		replica_note_failure(replica, start_ns);
	return err;
}

// The lag is zero for a replica that has every row.
static uint64_t lag_of(const struct replica_state *state)
{
	return state->delay_s + (state->missing_parts > 0) + state->is_cut_off;
}

// Tables are created in order, so a replica that is still being set up lacks the last table.
static bool has_tables(const struct replica_state *state)
{
	return state->tables & 1U << (state->replicated ? TABLE_ROLL_UPS : TABLE_WINDOWS);
}

struct error *replica_choose(struct replica_link *link)
{
	if (link->chosen)
		link->failed |= 1U << index_of(link, TAKE(link->chosen));
	CLEANUP(error_destroy) struct error *failure = NULL;
	struct replica *order[MAX_REPLICAS];
	size_t count = replicas_in_order(link->set, order);
	for (size_t i = 0; i < count && !(link->chosen && !lag_of(&link->state)); i++) {
		uint32_t bit = 1U << index_of(link, order[i]);
		// A replica that may hang is asked only if there is no other.
		if (link->chosen && is_slow(order[i], clock_monotonic_ns()))
			link->failed |= bit;
		if (link->failed & bit)
			continue;
		struct replica_state state;
		struct error *err = replica_inspect(link, order[i], &state);
		if (!err && !has_tables(&state))
			err = error_create("%s has no tables yet", order[i]->server.url.host);
		if (err) {
			replica_keep_worst(&failure, err);
			link->failed |= bit;
		} else if (!link->chosen || lag_of(&state) < lag_of(&link->state)) {
			link->chosen = order[i];
			link->state = state;
		}
	}
	if (!link->chosen)
		return failure ? TAKE(failure) : error_create("every replica has failed");
	// While all replicas are up, the parts that are still being copied belong to batches that
	// have not been acknowledged yet.
	link->may_be_behind = link->state.is_cut_off || link->state.delay_s >= FAR_BEHIND_S ||
			      (link->failed && link->state.missing_parts);
	return replica_connect(link, link->chosen, &link->node);
}

// A replica first reads the shard's log into its queue, and then fetches the parts in the queue.
struct wait {
	unsigned unread, unfetched; // sets of tables
	// An empty log looks like a log with one unread entry.
	bool may_be_empty;
	unsigned found;
	bool is_hopeless;
};

static void read_position(void *context, struct reader *row)
{
	struct wait *wait = context;
	unsigned table = read_table_bit(row);
	uint64_t pointer = row_get_u64(row), last = row_get_u64(row), parts = row_get_u64(row);
	wait->is_hopeless |= reader_u8(row);
	wait->found |= table;
	// ClickHouse looks at the queue before the log, so the queue counts only from the next
	// poll.
	if (!(wait->unread & table) && !parts)
		wait->unfetched &= ~table;
	if (pointer > last || (!last && wait->may_be_empty))
		wait->unread &= ~table;
}

static struct error *poll_position(struct sql_connection *node, const char *database,
				   uint64_t deadline_ns, struct wait *wait)
{
	CLEANUP(free) char *names = NULL;
	size_t size;
	FILE *out = open_memstream(&names, &size);
	for (enum table table = 0; table < TABLE_COUNT; table++)
		if (wait->unfetched & 1U << table)
			fprintf(out, ", '%s'", schema_tables[table].name);
	fclose(out);
	wait->found = 0;
	// Reading the log's columns makes ClickHouse send requests to Keeper, so they are read only
	// while needed.
	struct error *err = sql_select(
		node, &(struct sql_select){deadline_ns, .read_row = read_position, .context = wait},
		"SELECT table, %s, toUInt64(inserts_in_queue), toUInt8(is_readonly OR "
		"is_session_expired OR (inserts_in_queue AND absolute_delay > %d)) "
		"FROM system.replicas WHERE database = '%s' AND table IN (''%s)",
		wait->unread ? "toUInt64(log_pointer), toUInt64(log_max_index)"
			     : "toUInt64(1), toUInt64(0)",
		(int)FAR_BEHIND_S, database, names);
	if (!err && (wait->is_hopeless || wait->unfetched & ~wait->found))
		return error_create("it is far behind, or cut off from Keeper");
	return err;
}

static struct error *await_replica(struct replica_link *link, struct replica *replica,
				   struct wait wait)
{
	uint64_t deadline_ns = clock_monotonic_ns() + COPY_TIMEOUT_NS;
	struct sql_connection *node;
	struct error *err = replica_connect(link, replica, &node);
	for (unsigned pause_us = FIRST_POLL_US; !err;
	     pause_us = MIN(2 * pause_us, LONGEST_POLL_US)) {
		err = poll_position(node, link->set->database, deadline_ns, &wait);
		if (!wait.unfetched)
			break;
		usleep(pause_us);
	}
	return err;
}

struct error *replica_await_rows(struct replica_link *link, unsigned tables)
{
	tables &= link->state.replicated;
	struct error *err =
		tables ? await_replica(link, link->chosen, (struct wait){tables, tables, true})
		       : NULL;
	if (!err)
		return NULL;
	return error_hint(
		error_wrap(err, "%s lacks rows of another replica", link->chosen->server.url.host),
		"`SELECT * FROM system.replication_queue` on that host says why");
}

struct error *replicas_await_copies(struct replica_link *link, struct replica *source,
				    unsigned tables, bool may_be_empty)
{
	bool is_everywhere = true;
	VEC_FOREACH(replica, &link->set->replicas) {
		uint64_t start_ns = clock_monotonic_ns();
		if (replica == source)
			continue;
		if (is_slow(replica, start_ns)) {
			is_everywhere = false;
		} else if (error_discard(await_replica(
				   link, replica, (struct wait){tables, tables, may_be_empty}))) {
			is_everywhere = false;
			replica_note_failure(replica, start_ns);
		}
	}
	if (is_everywhere)
		return NULL;
	struct sql_connection *node;
	CLEANUP(vec_free) struct u64_vec ignored = {0};
	return replica_connect(link, source, &node)
		       ?: sql_numbers(node, &ignored, "SELECT toUInt64(1)");
}
