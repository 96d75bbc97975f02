// Reads the tokens and headers of requests from files, so that `ps` does not show them, and no
// error repeats them. The HTTP client and the server's guard call it, from any thread.
#pragma once

#include "base/error.h"

// Borrowed paths; either may be NULL.
struct credentials {
	const char *token_file;	 // one token, sent as "Authorization: Bearer TOKEN"
	const char *header_file; // lines of "Name: value"; blank lines and #comments are skipped
};

// Reads the files as they are now. Gives the header lines, each ended by '\n'; the caller frees
// them.
MUST_CHECK struct error *credentials_read(const struct credentials *credentials, char **ret);

// The token in a file, as both a server and its clients read it. The caller frees it.
MUST_CHECK struct error *credentials_read_token(const char *path, char **ret);
