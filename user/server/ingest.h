// Holds the route on which `smolder serve` takes windows. It runs on the connection's thread, and
// answers 200 only once the windows are stored.
#pragma once

#include "http/server.h"
#include "store/store.h"

struct ingest;

// Windows older than `retention_ns` are refused, unless that is 0.
struct ingest *ingest_create(struct store *store, uint64_t retention_ns);
void ingest_destroy(struct ingest *ingest);
DEFINE_CLEANUP(ingest_destroy, struct ingest *)

// The context of these routes is a `struct ingest`.
extern const struct http_route ingest_routes[];

// Fails if the latest write failed, and that was in the last minute.
MUST_CHECK struct error *ingest_check_health(const struct ingest *ingest);
// `unread_uploads` were refused as busy before they reached the route.
void ingest_write_metrics(const struct ingest *ingest, uint64_t unread_uploads, FILE *out);
