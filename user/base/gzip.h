// Packs and unpacks gzip data in memory; format/import/input.h reads it as a stream instead. The
// pprof writer, pushes and ingest call it, on any thread.
#pragma once

#include "base/error.h"
#include "base/vec.h"

bool gzip_has_magic(const void *data, size_t size);
// Both functions append to `out`.
void gzip_compress(const void *data, size_t size, struct byte_vec *out);
// More than `max_size` bytes of output is an error (EFBIG).
MUST_CHECK struct error *gzip_decompress(const void *data, size_t size, size_t max_size,
					 struct byte_vec *out);

// zlib's windowBits for the gzip wrapper with the largest window.
#define GZIP_WINDOW_BITS 31
