#include "base/vec.h"

#include "base/alloc.h"

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	size_t grown = *capacity + *capacity / 2 + 8;
	*capacity = MAX(needed, grown);
	return xreallocarray(items, *capacity, item_size);
}
