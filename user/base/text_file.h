// Reads the small text files that people write by hand, whatever editor saved them. The commands
// call it for tokens, headers and the config file, and it works on any thread.
#pragma once

#include "base/error.h"

// Gives the text without a byte order mark, and with '\n' for every kind of line end. The caller
// frees it. A NUL byte, of which UTF-16 is full, is a usage error.
MUST_CHECK struct error *text_file_read(const char *path, size_t max_size, char **ret);

// Cuts the white space off both ends, in place.
char *text_file_trim(char *text);
