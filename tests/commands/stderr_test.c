// Scripts wait for lines on standard error, and several processes can share one log.
#include "support/child.h"

#include <arpa/inet.h>

Test(standard_error, is_written_in_whole_lines)
{
	// Each write to a datagram socket arrives by itself.
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof(address);
	cr_assert_eq(bind(fd, (struct sockaddr *)&address, size), 0);
	cr_assert_eq(getsockname(fd, (struct sockaddr *)&address, &size), 0);

	struct outcome outcome =
		run("smolder convert missing.jfr 2>/dev/udp/127.0.0.1/%d", ntohs(address.sin_port));
	cr_assert_eq(outcome.status, 1, "%s", outcome.err);
	char first_write[1024] = "";
	cr_assert_gt(recv(fd, first_write, sizeof(first_write) - 1, 0), 0);
	expect_contains(first_write, "error: ");
	expect_contains(first_write, "missing.jfr");
	expect_contains(first_write, "\n");
}
