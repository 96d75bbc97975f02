// Waits on sockets and files carry their peer.

#include "base/text.h"
#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"
#include "support/toolchain.h"

TestSuite(peers, .init = require_root);

static double ms_in(const char *folded, const char *pattern)
{
	return (double)folded_sum(folded, pattern) / 1e6;
}

static char *on_port(const char *method, const char *truth, const char *server)
{
	return format("*;%s;*;[peer 127.0.0.1:%.0f]", method, number_after(truth, server));
}

JDK_TEST(peers, reads_name_their_server_with_and_without_a_timeout)
{
	struct child example = jdk_start(jdk, "Peers");
	struct child recorder = recorder_start("-e wall -t --peers --state net %d", example.pid);
	run_ok("touch go");
	child_await(&example, "done");
	char *folded = recorder_stop(&recorder), *truth = read_text(example.out_path);

	// The servers sleep for 900 and 730 ms in all.
	double fast = ms_in(folded, on_port("Peers.query", truth, "fast"));
	double slow = ms_in(folded, on_port("Peers.query", truth, "slow"));
	cr_expect(fast > 450 && slow > 500, "%s%s", truth, folded);
	cr_expect_eq(folded_sum(folded, "*;Peers.query;*"),
		     folded_sum(folded, "*;Peers.query;*[peer *"), "%s", folded);
	// These two waits never end.
	const char *hang = on_port("Peers.hang", truth, "silent");
	cr_expect_gt(ms_in(folded, format("[timed %s", hang)), 1600, "%s", folded);
	cr_expect_gt(ms_in(folded, format("[untimed %s", hang)), 1600, "%s", folded);
	cr_expect_gt(ms_in(folded, format("*;Peers.answer;*;[peer client of port %.0f]",
					  number_after(truth, "slow"))),
		     0, "%s", folded);
}

struct figures {
	double count, median_ms, max_ms;
	bool is_estimate;
};

static double to_ms(double number, const char *unit)
{
	return *unit == 's' ? number * 1e3 : *unit == 'm' ? number : number / 1e3;
}

// The figures of the first row of the text report that has `part`.
static struct figures figures_of(const char *text, const char *part)
{
	const char *line = strstr(text, part);
	cr_assert_not_null(line, "no '%s' in:\n%s", part, text);
	while (line[-1] != '\n')
		line--;
	char *row = format("%.*s", (int)strcspn(line, "\n"), line), median_unit[4], max_unit[4];
	struct figures figures = {.is_estimate = strchr(row, '~')};
	for (char *tilde; (tilde = strchr(row, '~'));)
		*tilde = ' ';
	cr_assert_eq(sscanf(row, "%*s %*s %*s %lf %lf %3s %lf %3s", &figures.count,
			    &figures.median_ms, median_unit, &figures.max_ms, max_unit),
		     5, "%s", row);
	figures.median_ms = to_ms(figures.median_ms, median_unit);
	figures.max_ms = to_ms(figures.max_ms, max_unit);
	return figures;
}

// The example's own times include its wait for a CPU, so they are upper bounds. The servers' sleeps
// are lower bounds, except for the time that the client needs to start its read.
Test(peers, each_has_its_count_median_and_maximum)
{
	struct child example = jdk_start(jdk_default(), "Peers");
	struct child recorder =
		recorder_start("-e wall -f out.pb.gz -f - --where thread=main %d", example.pid);
	run_ok("touch go");
	child_await(&example, "done");
	recorder_stop(&recorder);
	char *text = run_ok("smolder convert --state net out.pb.gz -f -");
	char *truth = read_text(example.out_path);

	struct figures slow =
		figures_of(text, format("127.0.0.1:%.0f", number_after(truth, "slow")));
	cr_expect(slow.count == 9 && !slow.is_estimate, "%s", text);
	cr_expect(slow.median_ms > 50 && slow.median_ms < 1.02 * number_after(truth, "slow_median"),
		  "%s%s", truth, text);
	cr_expect(slow.max_ms > 200 && slow.max_ms < 1.01 * number_after(truth, "slow_max"), "%s%s",
		  truth, text);
	// About a hundred of the 450 are sampled, so four standard errors are 40% at most.
	struct figures fast =
		figures_of(text, format("127.0.0.1:%.0f", number_after(truth, "fast")));
	cr_expect(fast.is_estimate && fast.count > 270 && fast.count < 630, "%s", text);
	cr_expect(fast.median_ms > 1 && fast.median_ms < 2 * number_after(truth, "fast_median"),
		  "%s%s", truth, text);
	cr_expect(text_matches(text, format("*Longest waits*\n* at *main tid=*127.0.0.1:%.0f\n*",
					    number_after(truth, "slow"))),
		  "%s", text);
}

// The program syncs as many files as its second argument says, in the folder that its first
// argument names.
static void build_saver(void)
{
	if (!run("stat -f -c %%T . | grep -q tmpfs").status)
		skip_test("files in memory make nobody wait");
	write_source("saver.c",
		     "#include <fcntl.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
		     "#include <unistd.h>\n"
		     "int main(int count, char **arguments) {\n"
		     "  for (int i = 0; i < atoi(arguments[2]); i++) { char path[4096];\n"
		     "    sprintf(path, \"%s/file-%d\", arguments[1], i);\n"
		     "    int fd = creat(path, 0600);\n"
		     "    if (write(fd, path, sizeof(path)) < 0 || fsync(fd)) return 1;\n"
		     "    close(fd); } }");
	run_ok("gcc saver.c -o saver");
}

Test(peers, a_file_has_the_path_that_its_process_sees)
{
	build_saver();
	char *folded = run_ok("mkdir -p real 'seen/a b'; unshare -m sh -c \"mount --bind real "
			      "'seen/a b' && smolder -e offcpu -i 10us --peers -o collapsed -- "
			      "./saver 'seen/a b' 3\"");
	cr_expect_gt(folded_sum(folded, format("*fsync*;[peer %s]", temp_path("seen/a b/file-2"))),
		     0, "%s", folded);
}

Test(peers, a_long_path_keeps_its_end)
{
	build_saver();
	char *folded = run_ok("deep=$(printf 'folder-%%d/' $(seq 60)); mkdir -p $deep\n"
			      "smolder -e offcpu -i 10us --peers -o collapsed -- ./saver $deep 1");
	cr_expect_gt(folded_sum(folded, "*;[peer .../folder-*/folder-60/file-0]"), 0, "%s", folded);
}

Test(peers, their_number_is_capped)
{
	build_saver();
	struct outcome result = run(
		"mkdir all; smolder -e offcpu -i 100us --peers -f out.folded -- ./saver all 400");
	expect_contains(result.err, "more than 100 different files");
	expect_contains(read_text(temp_path("out.folded")), ";[peer (others)] ");
	cr_expect_leq(atoi(run_ok("grep -o 'file-[0-9]*' out.folded | sort -u | wc -l")), 100);
}

Test(peers, unix_and_ipv6_sockets_are_named)
{
	if (run("grep -q '^0*1 ' /proc/net/if_inet6").status)
		skip_test("there is no IPv6 on loopback");
	write_source("local.c",
		     "#include <netinet/in.h>\n#include <poll.h>\n#include <stdio.h>\n"
		     "#include <sys/un.h>\n"
		     "static void wait_on(void *address, socklen_t size) {\n"
		     "  int family = *(sa_family_t *)address;\n"
		     "  int server = socket(family, SOCK_STREAM, 0);\n"
		     "  struct pollfd client = {socket(family, SOCK_STREAM, 0), POLLIN};\n"
		     "  bind(server, address, size); listen(server, 1);\n"
		     "  getsockname(server, address, &size); connect(client.fd, address, size);\n"
		     "  poll(&client, 1, 50); }\n"
		     "int main(void) {\n"
		     "  struct sockaddr_un local = {AF_UNIX, \"db.sock\"};\n"
		     "  struct sockaddr_in6 six = {AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};\n"
		     "  wait_on(&local, sizeof(local)); wait_on(&six, sizeof(six));\n"
		     "  printf(\"port %d\\n\", ntohs(six.sin6_port)); }");
	char *truth =
		run_ok("gcc local.c -o local; smolder -e offcpu --peers -f out.folded -- ./local");
	char *folded = read_text(temp_path("out.folded"));
	expect_contains(folded, ";[peer db.sock] ");
	expect_contains(folded, format(";[peer [::1]:%.0f] ", number_after(truth, "port")));
}
