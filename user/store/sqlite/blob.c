#include "store/sqlite/blob.h"

#include <zstd.h>

// Far above what a dictionary or a window can reach.
#define MAX_CONTENT_BYTES (1ULL << 30)

void blob_compress(struct byte_vec *bytes)
{
	if (!bytes->count)
		return;
	struct byte_vec blob = {0};
	VEC_RESERVE(&blob, ZSTD_compressBound(bytes->count));
	ZSTD_CCtx *context = ZSTD_createCCtx();
	if (!context)
		abort();
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	blob.count = ZSTD_compress2(context, blob.items, blob.capacity, bytes->items, bytes->count);
	if (ZSTD_isError(blob.count))
		abort(); // with room for the worst case, it fails only for lack of memory
	ZSTD_freeCCtx(context);
	VEC_FREE(bytes);
	*bytes = blob;
}

struct reader blob_decompress(struct reader blob, struct byte_vec *buffer)
{
	size_t blob_size = reader_left(&blob);
	if (!blob_size)
		return blob;
	uint64_t size = ZSTD_getFrameContentSize(blob.at, blob_size);
	if (size <= MAX_CONTENT_BYTES) {
		buffer->count = 0;
		VEC_RESERVE(buffer, size);
		if (ZSTD_decompress(buffer->items, size, blob.at, blob_size) == size)
			return reader_over(buffer->items, size);
	}
	reader_fail(&blob);
	return blob;
}
