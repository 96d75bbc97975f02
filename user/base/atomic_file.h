// Writes an output file so that a reader sees the older file or the whole new one, never a part.
// Under sudo the file belongs to the user who called sudo, and what cannot be replaced, such as a
// FIFO or /dev/stdout, is written in place. The commands use it, each file on one thread.
#pragma once

#include "base/error.h"

struct atomic_file;

// Checks that the file could be written now. It leaves nothing behind, and does not wait for a
// FIFO.
MUST_CHECK struct error *atomic_file_check(const char *path);

MUST_CHECK struct error *atomic_file_create(const char *path, struct atomic_file **ret);
// The file owns the stream. Errors in writing to it show at the commit.
FILE *atomic_file_stream(const struct atomic_file *file);
MUST_CHECK struct error *atomic_file_commit(struct atomic_file *file);
// Without a commit, what was written is thrown away.
void atomic_file_destroy(struct atomic_file *file);
DEFINE_CLEANUP(atomic_file_destroy, struct atomic_file *)
