// Runs an HTTP server on loopback whose replies the test writes, one request at a time.
#pragma once

#include "base/vec.h"
#include "support/child.h"

struct mock {
	int fd;
	const char *authority; // 127.0.0.1:PORT
};

struct mock_request {
	int fd;
	const char *target, *head; // the second has all header lines
	struct byte_vec body;
	uint64_t arrived_ns;
};

struct mock mock_start(void);
// Waits for a whole request. Returns false if `client`, which may be NULL, has ended without
// sending one.
bool mock_next(const struct mock *mock, const struct child *client, struct mock_request *ret);
// `headers` are lines that each end in "\r\n". Closes the connection.
void mock_reply_bytes(struct mock_request *request, unsigned status, const char *headers,
		      const void *body, size_t size);
void mock_reply(struct mock_request *request, unsigned status, const char *headers,
		const char *body);
