#include "store/sqlite/blob.h"

#include "base/hash.h"

#include <endian.h>
#include <zstd.h>

// This is far above what a dictionary or a window can reach.
#define MAX_CONTENT_BYTES (1ULL << 30)

// A skippable frame, in little-endian words.
struct trailer {
	uint32_t magic, size, checksum;
};

static struct trailer make_trailer(const uint8_t *frame, size_t size, uint64_t context)
{
	return (struct trailer){htole32(ZSTD_MAGIC_SKIPPABLE_START), htole32(sizeof(uint32_t)),
				htole32(hash_stable(frame, size, context))};
}

void blob_compress(struct byte_vec *bytes, uint64_t context)
{
	if (!bytes->count)
		return;
	struct byte_vec blob = {0};
	VEC_RESERVE(&blob, ZSTD_compressBound(bytes->count));
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	if (!zstd)
		abort();
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	blob.count = ZSTD_compress2(zstd, blob.items, blob.capacity, bytes->items, bytes->count);
	if (ZSTD_isError(blob.count))
		abort(); // with room for the worst case, it fails only for lack of memory
	ZSTD_freeCCtx(zstd);
	struct trailer trailer = make_trailer(blob.items, blob.count, context);
	VEC_APPEND(&blob, &trailer, sizeof(trailer));
	VEC_FREE(bytes);
	*bytes = blob;
}

bool blob_has_context(struct reader blob)
{
	size_t size = reader_left(&blob);
	return size > sizeof(struct trailer) &&
	       ZSTD_findFrameCompressedSize(blob.at, size) == size - sizeof(struct trailer);
}

struct reader blob_decompress(struct reader blob, uint64_t context, struct byte_vec *buffer)
{
	size_t frame_size = reader_left(&blob);
	if (!frame_size)
		return blob;
	bool is_whole;
	if (blob_has_context(blob)) {
		frame_size -= sizeof(struct trailer);
		struct trailer expected = make_trailer(blob.at, frame_size, context);
		is_whole = memcmp(blob.at + frame_size, &expected, sizeof(expected)) == 0;
	} else {
		is_whole = ZSTD_findFrameCompressedSize(blob.at, frame_size) == frame_size;
	}
	uint64_t size = ZSTD_getFrameContentSize(blob.at, frame_size);
	if (is_whole && size && size <= MAX_CONTENT_BYTES) {
		buffer->count = 0;
		VEC_RESERVE(buffer, size);
		if (ZSTD_decompress(buffer->items, size, blob.at, frame_size) == size)
			return reader_over(buffer->items, size);
	}
	reader_fail(&blob);
	return blob;
}
