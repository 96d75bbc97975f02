// Allocates memory, and ends the process when there is none, so no function here returns NULL.
// Check a size that comes from input against the input's length first. Any thread may call these.
#pragma once

#include "base/attributes.h"

#include <stdarg.h>
#include <stddef.h>

#define ALLOCATOR __attribute__((returns_nonnull, warn_unused_result))

ALLOCATOR void *xmalloc(size_t size);
ALLOCATOR void *xcalloc(size_t count, size_t size);
ALLOCATOR void *xreallocarray(void *old, size_t count, size_t size);
ALLOCATOR void *xmemdup(const void *data, size_t size);
ALLOCATOR char *xstrdup(const char *text);
ALLOCATOR char *xstrndup(const char *text, size_t max_length);
ALLOCATOR PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);
ALLOCATOR PRINTF_LIKE(1, 0) char *xvasprintf(const char *format, va_list arguments);
