// Reads small files whole, including those of /proc and /sys. Any module may call it, on any
// thread.
#pragma once

#include "base/error.h"

// Reads to the end; more than `max_size` bytes is an error (EFBIG). The caller frees the result,
// which has a NUL after it. `ret_size` may be NULL.
MUST_CHECK struct error *file_read_fd(int fd, size_t max_size, char **ret, size_t *ret_size);
MUST_CHECK struct error *file_read(const char *path, size_t max_size, char **ret, size_t *ret_size);

// Returns the text of the file at the formatted path, or NULL. Use it for facts that may be
// missing.
PRINTF_LIKE(1, 2) char *file_try_read(const char *path_format, ...);
