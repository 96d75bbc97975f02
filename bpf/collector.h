// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Reads what HotSpot's collectors have recorded about one object: whether it is marked, and where
// it goes. bpf/live.bpf.c calls it in the context of a collector's thread, at the moments when
// those records are complete.
#pragma once

#include "bpf/abi/collector.h"
#include "bpf/object.h"

#define MARK_LOCK_BITS 3 // all set in an object that is marked or forwarded

INLINE bool header_is_marked(__u64 header)
{
	return (header & MARK_LOCK_BITS) == MARK_LOCK_BITS;
}

// Returns where a copying collection has put the object, or 0. An object for which there was no
// room stays where it is.
INLINE __u64 copy_of(const struct collector_config *config, __u64 object)
{
	__u64 header = user_word(object);
	if (header & config->self_forwarded_bit)
		return object;
	return header_is_marked(header) ? header - MARK_LOCK_BITS : 0;
}

INLINE __u64 bitmap_bits(const struct collector_config *config)
{
	const struct mark_bitmap *bitmap = &config->bitmap;
	return user_word((bitmap->holder ? user_word(bitmap->holder) : 0) + bitmap->map);
}

// BPF cannot take a page fault. As a rule, a page of a bitmap that is absent has never been
// written.
INLINE __u64 marks_at(__u64 address)
{
	__u64 word = 0;
	if (bpf_probe_read_user(&word, sizeof(word), (const void *)address))
		__sync_fetch_and_add(&control.held.unreadable_marks, 1);
	return word;
}

INLINE bool bitmap_is_marked(const struct collector_config *config, const struct heap_layout *heap,
			     __u64 object)
{
	__u64 width = config->bitmap.width & 3;
	__u64 bit = ((object - config->heap_start) >> (heap->alignment_shift & 63)) * width;
	return marks_at(bitmap_bits(config) + bit / 64 * 8) >> bit % 64 & ((1 << width) - 1);
}

INLINE bool region_was_freed(const struct collector_config *config, __u64 object)
{
	__u64 region = user_word(config->regions + 8 * (object >> (config->region_shift & 63)));
	return object >= user_word(region + config->region_top) ||
	       (config->region_state &&
		(__u32)user_word(region + config->region_state) == config->trash_state);
}

INLINE bool region_is_old(const struct collector_config *config, __u64 object)
{
	const __u8 old_generation = 2;
	__u8 affiliation = 0;
	if (config->affiliations)
		bpf_probe_read_user(
			&affiliation, 1,
			(void *)(config->affiliations + (object >> (config->region_shift & 63))));
	return affiliation == old_generation;
}

// ParallelCompactData::RegionData, of which there is one for every 512 KiB.
struct summary_region {
	__u64 destination, source_region, partial_object;
	__u32 partial_object_words, count_and_live_words;
	__u64 unused;
};

#define SUMMARY_REGION_BYTES (512 << 10)
#define SUMMARY_LIVE_WORDS 0x7ffffff
#define COUNT_WORDS 8

// Counts the bits that live objects cover, from the bitmaps of their first and last bits.
struct live_count {
	__u64 begin_bits, end_bits; // the addresses of the next words
	__u64 left;		    // in bits
	__u64 began, inside;	    // whether an object has begun at all, and has not ended
	__u64 count;
};

INLINE __u64 count_ones(__u64 word)
{
	word -= word >> 1 & 0x5555555555555555;
	word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
	return ((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

// It is global so that the verifier checks its branches once, and not for each word.
int live_count_add(struct live_count *live, __u64 begins, __u64 ends);
__noinline int live_count_add(struct live_count *live, __u64 begins, __u64 ends)
{
	if (!live)
		return 0;
	// An object that began in the previous region can end here.
	if (!live->began)
		ends &= -(begins & -begins);
	live->began |= begins;
	// Subtracting an object's first bit from the bit after its last gives all of its bits.
	__u64 covered = (ends << 1) - begins - live->inside;
	live->inside = covered >> 63 & ~ends >> 63;
	__u64 width = live->left < 64 ? live->left : 64;
	live->count += count_ones(width < 64 ? covered & ((1ULL << width) - 1) : covered);
	live->left -= width;
	return 0;
}

static long count_live_bits(__u32 index, struct live_count *live)
{
	(void)index;
	__u64 begins[COUNT_WORDS], ends[COUNT_WORDS];
	bpf_probe_read_user(begins, sizeof(begins), (const void *)live->begin_bits);
	bpf_probe_read_user(ends, sizeof(ends), (const void *)live->end_bits);
	live->begin_bits += sizeof(begins);
	live->end_bits += sizeof(ends);
	for (int i = 0; i < COUNT_WORDS; i++)
		live_count_add(live, begins[i], ends[i]);
	return !live->left;
}

// This works as ParallelCompactData::calc_new_pointer does: an object's new address follows the
// live objects that precede it in its region.
INLINE __u64 summary_destination(const struct collector_config *config,
				 const struct heap_layout *heap, __u64 object)
{
	__u64 offset = object - config->heap_start, in_region = offset % SUMMARY_REGION_BYTES;
	__u64 at = config->summary_regions +
		   offset / SUMMARY_REGION_BYTES * sizeof(struct summary_region);
	__u64 destination = user_word(at);
	__u64 sizes =
		user_word(at + __builtin_offsetof(struct summary_region, partial_object_words));
	__u64 partial_bytes = 8ULL * (__u32)sizes;
	if (partial_bytes + 8 * (sizes >> 32 & SUMMARY_LIVE_WORDS) == SUMMARY_REGION_BYTES)
		return destination + in_region;
	__u32 shift = heap->alignment_shift & 63;
	__u64 first_byte = ((offset - in_region) >> shift) / 8;
	struct live_count live = {.begin_bits = bitmap_bits(config) + first_byte,
				  .end_bits = config->end_bits + first_byte,
				  .left = in_region >> shift};
	bpf_loop(SUMMARY_REGION_BYTES / 8 / 64 / COUNT_WORDS, count_live_bits, &live, 0);
	return destination + partial_bytes + (live.count << shift);
}

// Returns where a full collection is about to move an object that is alive.
INLINE __u64 compaction_destination(const struct collector_config *config,
				    const struct heap_layout *heap, __u64 object)
{
	if (config->summary_regions)
		return summary_destination(config, heap, object);
	__u64 header = user_word(object);
	if (!header_is_marked(header))
		return object;
	return config->forwarding_mask
		       ? config->heap_start + ((header & config->forwarding_mask) >> 2) * 8
		       : header - MARK_LOCK_BITS;
}

enum verdict {
	VERDICT_NONE, // this collection does not cover the object
	VERDICT_ALIVE,
	VERDICT_DEAD,
	VERDICT_STRAYED, // the records make no sense
};

#define ZGC_SEGMENTS 64

// This does what ZPage::is_object_live does, at the end of the marking with this sequence number.
INLINE enum verdict zgc_verdict(const struct collector_config *config, const struct zgc_layout *zgc,
				__u32 generation, __u32 sequence, __u64 object)
{
	__u64 offset = object & zgc->offset_mask;
	__u64 page = user_word(config->zgc.pages + 8 * (offset >> ZGC_GRANULE_SHIFT)) & ~1ULL;
	if (!page)
		return VERDICT_STRAYED;
	// The second byte of a page is its generation.
	if (zgc->generational && (user_word(page) >> 8 & 255) != generation)
		return VERDICT_NONE;
	__u32 born = user_word(page + config->zgc.page_sequence);
	__u32 marked = user_word(page + config->zgc.marked_sequence);
	if (born > sequence || marked > sequence)
		return VERDICT_STRAYED;
	if (born == sequence || marked < sequence)
		return born == sequence ? VERDICT_NONE : VERDICT_DEAD;

	__u64 start = user_word(page + config->zgc.page_start);
	__u64 size =
		user_word(page + config->zgc.page_start + 8) - (config->zgc.has_size ? 0 : start);
	__u64 bits = user_word(page + config->zgc.bitmap + 8);
	if (offset - start >= size || !bits || bits > size)
		return VERDICT_STRAYED;
	// A segment of the bitmap is cleared only when its first object is marked.
	__u64 bit = (offset - start) * bits / size;
	__u64 segments = user_word(page + config->zgc.live_segments);
	__u64 word = marks_at(user_word(page + config->zgc.bitmap) + bit / 64 * 8);
	return segments >> (bit * ZGC_SEGMENTS / bits & 63) & word >> bit % 64 & 1 ? VERDICT_ALIVE
										   : VERDICT_DEAD;
}
