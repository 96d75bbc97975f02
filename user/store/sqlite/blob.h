// Packs and unpacks the store's blobs, for the files that read and write its rows, on any thread. A
// blob is a zstd frame, followed by a skippable frame with a checksum. The checksum covers the
// first frame and a context, which is a hash of whatever else in the row gives the bytes their
// meaning. Blobs of Smolder 0.1 lack the second frame, and that release skips it. Empty contents
// give an empty blob.
#pragma once

#include "base/reader.h"
#include "base/vec.h"

// Replaces the bytes with their blob.
void blob_compress(struct byte_vec *bytes, uint64_t context);
// A reader over the blob's contents, which replace those of `buffer`. It has failed if the blob
// is damaged or was written in another context.
struct reader blob_decompress(struct reader blob, uint64_t context, struct byte_vec *buffer);
// False if blob_decompress has no means to check the context.
bool blob_has_context(struct reader blob);
