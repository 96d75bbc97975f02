// Makes SQLite open and map every file of a database for reading only. Even a read-only connection
// otherwise holds the write-ahead log and its index open for writing. database_open calls it, on
// any thread.
#pragma once

// The URI under which to open the file at this absolute path. The caller frees it.
char *read_only_uri(const char *path);
