// Reads and writes profiles in memory, for the tests of the formats. The results last until the
// test ends.
#pragma once

#include "format/import.h"
#include "profile/view/view.h"
#include "support/check.h"

// A NUL follows the data.
struct blob {
	char *data;
	size_t size;
};

// `path` is relative to tests/.
struct blob blob_load(const char *path);
struct blob blob_of(const char *text);
struct blob blob_gzip(struct blob blob);
struct blob blob_replace(struct blob text, const char *from, const char *to);
struct blob blob_join(struct blob first, struct blob second);
// Starts a blob that is complete after fclose.
FILE *blob_open(struct blob *blob);
// Takes ownership of the blob's data.
struct blob blob_keep(struct blob blob);

// Sets `*ret` even when it fails.
struct error *blob_try_import(struct blob blob, struct profile **ret);
struct profile *blob_import(struct blob blob);
// The view may be NULL.
struct blob blob_export(const struct profile *profile, const char *format, const struct view *view);

// Returns the folded stacks of the first event.
char *collapsed_of(const struct profile *profile);
char *collapsed_of_event(struct blob blob, const char *event, const struct view *view);
// Returns the warnings, one on each line.
char *warnings_of(const struct profile *profile);
uint64_t count_samples(const struct profile *profile);

// A profile with every kind of event, frame and label, and with names that are hard to carry.
struct profile *random_rich_profile(uint64_t seed);
