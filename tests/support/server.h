// Runs `smolder serve` on loopback for a test. The server ends with the test that started it.
#pragma once

#include "support/child.h"

struct server {
	struct child child;
	const char *url;
};

// Runs `smolder serve`, on a free port unless the options name one.
#define SERVER_COMMAND "smolder serve --listen 127.0.0.1:0"
struct server server_start(const char *options);
// Waits for a server that was started in another way.
struct server server_await(struct child child);
