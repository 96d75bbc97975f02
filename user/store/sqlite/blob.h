// The store's blobs: zstd frames with a size and a checksum. No bytes give an empty blob.
#pragma once

#include "base/reader.h"
#include "base/vec.h"

// Replaces the bytes with their blob.
void blob_compress(struct byte_vec *bytes);
// A reader over the blob's contents, which replace those of `buffer`. It has failed if the blob
// is damaged.
struct reader blob_decompress(struct reader blob, struct byte_vec *buffer);
