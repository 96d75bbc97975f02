// The small text files that people write by hand: tokens, headers and the config file.
#pragma once

#include "base/error.h"

// Gives the text without a byte order mark, and with '\n' for every kind of line end. The caller
// frees it. A NUL byte, of which UTF-16 is full, is a usage error.
MUST_CHECK struct error *text_file_read(const char *path, size_t max_size, char **ret);

// Cuts the white space off both ends, in place.
char *text_file_trim(char *text);
