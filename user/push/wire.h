// Encodes and decodes the body of POST /api/v1/ingest, which holds windows with their ids, as
// docs/api.md describes. Senders and the server's ingest route call it, from any thread.
#pragma once

#include "base/error.h"
#include "profile/model/window.h"

#define WIRE_PATH "/api/v1/ingest"
// Version 2 lets windows hold contexts, requests, distributions, pauses and levels.
#define WIRE_VERSION 2
#define WIRE_MAX_WINDOWS 32
#define WIRE_MAX_BODY_BYTES (16 << 20)
#define WIRE_MAX_UNPACKED_BYTES (64 << 20)
// The memory that the windows of one body may take together.
#define WIRE_MAX_DECODED_BYTES (256 << 20)

// Appends to `out`. The body has the lowest version that holds these windows.
void wire_encode(const struct window *windows, size_t count, struct byte_vec *out);
// Makes a copy of the window that fits version 1, or returns NULL if the window already fits. All
// samples stay, except those of levels.
struct profile *wire_reduce(const struct profile *window);

// The body may be untrusted. This appends to `windows`, which then owns the profiles, even after an
// error. The error has EFBIG past a limit and EPROTONOSUPPORT for a newer version. Any other error
// is a usage error.
MUST_CHECK struct error *wire_decode(const void *body, size_t size, struct window_vec *windows);
