// Keeps windows of samples and answers queries about them, through a back end for each kind of
// location (store/backend.h). The agent, the server and the queries call it. Any thread may call
// any function but store_close at any time.
#pragma once

#include "base/error.h"
#include "profile/model/window.h"

struct store_options {
	// A folder, clickhouse(s)://HOST:PORT/DATABASE, or the http(s):// URL of an agent or
	// server.
	const char *location;
	bool writable;	     // creates and migrates the store; a folder has one writer at a time
	const char *cluster; // ClickHouse
	const char *token_file, *header_file; // for a URL: see http/credentials.h
	// Set this for a reader of a folder that a writer holds open. The reader then opens and
	// maps no file for writing.
	bool beside_writer;
	// These are a writer's limits, where zero is no limit.
	uint64_t retention_ns;
	uint64_t max_bytes;
	uint64_t roll_up_after_ns;
	// These say how long ClickHouse keeps its finer resolutions, and `retention_ns` is the
	// retention of whole days. No resolution outlives a coarser one. Zero means as long as
	// `retention_ns`.
	uint64_t window_retention_ns, ten_minute_retention_ns, hour_retention_ns;
	// After this long, roll-ups wait for the next store_maintain.
	uint64_t maintenance_budget_ns;
	// For the writer of a folder. If it is set, the writer checks the store bit by bit,
	// replaces a file that is too damaged to write to, and reports what it finds here.
	void (*on_damage)(const struct error *warning);
};

struct store;

// The options' strings must outlive the store.
MUST_CHECK struct error *store_open(const struct store_options *options, struct store **ret);
void store_close(struct store *store);
DEFINE_CLEANUP(store_close, struct store *)

// Stores the windows durably. A window with a zero id is this store's own, and gets the next id. A
// window whose id was stored before is skipped, so a caller may repeat a write that failed. The
// profiles are first changed to fit the limits of store/window_limits.h. An error with ERANGE means
// that a window is too old for this store, and always will be.
MUST_CHECK struct error *store_write(struct store *store, const struct window *windows,
				     size_t count);

// Drops what is past the retention, rolls up, and deals with damage. Call it about once a minute,
// from one thread.
MUST_CHECK struct error *store_maintain(struct store *store, uint64_t now_ns);

// A detail is what a window holds beside the sums of its samples. Only the queries that need a
// detail read it.
enum detail {
	DETAIL_CONTEXTS,  // of the samples of the requests that were kept whole
	DETAIL_REQUESTS,  // the rows of those requests
	DETAIL_ENDPOINTS, // the distributions of all requests
	DETAIL_WAITS,	  // the distributions of waits
	DETAIL_PAUSES,
	DETAIL_COUNT
};

#define ALL_DETAILS ((1U << DETAIL_COUNT) - 1)
// These are the names that the HTTP API uses.
extern const char *const detail_names[DETAIL_COUNT];

// Whether this is the key of a request's, a trace's or a span's id.
bool label_is_id(const char *key);
// Whether this is one of Smolder's own labels that differ between the samples of one process.
bool label_varies_within_a_process(const char *key);

// A store answers one kind of query: the sums of count and weight over the selected samples,
// grouped by event, time bucket, stack and labels. A timeline is a query without stacks, and a list
// of labels is a query without stacks or times. A zero-initialised query sums every stack over all
// time.
struct store_query {
	// The query selects the windows that start at or after `from_ns` and before `to_ns`. A
	// `to_ns` of 0 is no limit.
	uint64_t from_ns, to_ns;
	const char *event;	 // or NULL for all
	struct string_vec where; // as in struct view; a missing label counts as ""

	uint64_t resolution_ns; // of the result
	bool without_stacks;
	bool spans; // asks when the samples were recorded, instead of sums: see store/spans.h
	// In a query for spans, the windows that did not record this event are left out. It may be
	// NULL. A window that recorded the event counts even if it has no sample of it.
	const char *recorded_event;
	bool all_labels;
	struct string_vec labels; // without `all_labels`, the keys that the result keeps
	// A bit for each enum detail that the result is to hold. Requests and pauses keep all their
	// labels. Even without DETAIL_CONTEXTS, `where` sees a sample's context, and a key of it in
	// `labels` becomes an ordinary label. Neither happens in a query for spans, or at
	// RESOLUTION_EXACT.
	unsigned details;

	uint64_t deadline_ns; // on the monotonic clock, or 0. Past it: an error with ETIMEDOUT.
	size_t max_memory;    // of the result, or 0. Past it: an error with EFBIG.
};

// The samples of a level are sums over time too, in the unit of store/levels.h. The result spans
// the selected windows, and has their losses and warnings. It may be empty. Damaged windows are
// left out, and the first warning then gives their times (store/damage.h).
MUST_CHECK struct error *store_query(struct store *store, const struct store_query *query,
				     struct profile **ret);
// Whether this warning of a result says that the store could answer only roughly or in part.
bool store_is_caveat(const char *warning);

struct store_extent {
	uint64_t start_ns, end_ns; // of the oldest and the newest window; 0 if there is none
	uint64_t bytes;		   // on disk, or 0 if unknown
};

MUST_CHECK struct error *store_extent(struct store *store, struct store_extent *ret);

struct store_health {
	// At least this many windows cannot be read. The number is the larger of two: the damaged
	// windows that the writer has found, and the most that one query of this process has left
	// out in the last ten minutes.
	uint64_t damaged_windows;
};

MUST_CHECK struct error *store_health(struct store *store, struct store_health *ret);
// How many damaged files this writer has set aside. Readers must then open the store again.
uint64_t store_replacements(const struct store *store);
