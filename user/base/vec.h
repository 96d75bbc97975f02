// Provides a typed growable array, for all modules. A zero-initialised array is empty, growing it
// moves the items, and one thread at a time may use it.
#pragma once

#include "base/attributes.h"
#include "base/cleanup.h"

#include <stddef.h>
#include <stdint.h>

#define VEC_FIELDS(type) \
	__typeof__(type) *items; \
	size_t count; \
	size_t capacity;

// As a member or a local: `CLEANUP(vec_free) VEC(int) numbers = {0};`
#define VEC(type) \
	struct { \
		VEC_FIELDS(type) \
	}

// Defines `struct name`, for a vector that functions pass around.
#define DEFINE_VEC(name, type) \
	struct name { \
		VEC_FIELDS(type) \
	};

DEFINE_VEC(u32_vec, uint32_t)
DEFINE_VEC(u64_vec, uint64_t)
DEFINE_VEC(byte_vec, uint8_t)
// This type does not say who owns the strings.
DEFINE_VEC(string_vec, const char *)

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

// Makes room for `extra` more items.
#define VEC_RESERVE(vec, extra) \
	({ \
		size_t needed_ = (vec)->count + (extra); \
		if (needed_ > (vec)->capacity || !(vec)->items) \
			(vec)->items = vec_grow((vec)->items, &(vec)->capacity, needed_, \
						sizeof(__typeof__(*(vec)->items))); \
	})

#define VEC_PUSH(vec, ...) \
	({ \
		__typeof__(*(vec)->items) pushed_ = __VA_ARGS__; \
		VEC_RESERVE(vec, 1); \
		(vec)->items[(vec)->count++] = pushed_; \
	})

#define VEC_APPEND(vec, source, length) \
	({ \
		size_t length_ = (length); \
		VEC_RESERVE(vec, length_); \
		if (length_) \
			__builtin_memcpy((vec)->items + (vec)->count, source, \
					 length_ * sizeof(__typeof__(*(vec)->items))); \
		(vec)->count += length_; \
	})

// Grows to at least `length` items; the new ones are zero.
#define VEC_EXTEND(vec, length) \
	({ \
		size_t length_ = (length); \
		if (length_ > (vec)->count) { \
			VEC_RESERVE(vec, length_ - (vec)->count); \
			__builtin_memset((vec)->items + (vec)->count, 0, \
					 (length_ - (vec)->count) * \
						 sizeof(__typeof__(*(vec)->items))); \
			(vec)->count = length_; \
		} \
	})

#define VEC_SORT(vec, compare) \
	({ \
		if ((vec)->count > 1) \
			qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), \
			      compare); \
	})

// Counts the items whose `field` is at most `key`. The vector must be sorted by `field`.
#define VEC_COUNT_UP_TO(vec, field, key) \
	({ \
		size_t low_ = 0, high_ = (vec)->count; \
		while (low_ < high_) { \
			size_t middle_ = low_ + (high_ - low_) / 2; \
			if ((vec)->items[middle_].field <= (key)) \
				low_ = middle_ + 1; \
			else \
				high_ = middle_; \
		} \
		low_; \
	})

// `item` is a pointer to each item in turn.
#define VEC_FOREACH(item, vec) \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define VEC_FREE(vec) \
	({ \
		free((vec)->items); \
		(vec)->items = NULL; \
		(vec)->count = (vec)->capacity = 0; \
	})

// `items` is the first member of every vector.
#define cleanup_vec_free cleanup_free

// For VEC_SORT and qsort.
static inline int compare_u64(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}
