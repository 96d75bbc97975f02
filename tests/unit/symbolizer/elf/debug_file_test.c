#include "support/toolchain.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <sys/stat.h>

#define BUILD_ID "-Wl,--build-id=0xab123456789abcde"

// Leaves a stripped `a` and its `a.debug`. Returns the address of a function that only that names.
static uint64_t build(const char *flags)
{
	write_source("a.c", "static int hidden(void) { return 0; } int main(void) { hidden(); }");
	run_ok("gcc -g -rdynamic %s a.c -o whole && objcopy --only-keep-debug whole a.debug && "
	       "strip whole -o a",
	       flags);
	return nm_find("whole", "hidden").address;
}

// The test's folder is the target's root.
static const char *name_in_root(uint64_t address)
{
	CLEANUP(close) int root_fd = open(temp_dir(), O_PATH);
	CLEANUP(elf_destroy) struct elf_file *file = NULL;
	assert_ok(elf_open(open(temp_path("a"), O_RDONLY), root_fd, "/opt/a", &file));
	return format("%s", name_at(file, address));
}

static void move_debug_file(const char *path)
{
	run_ok("rm -rf opt usr && install -D a.debug %s", path);
}

Test(debug_file, is_found_by_build_id_in_the_targets_root)
{
	uint64_t address = build(BUILD_ID);
	cr_expect_str_eq(name_in_root(address), "");
	move_debug_file("usr/lib/debug/.build-id/ab/123456789abcde.debug");
	cr_expect_str_eq(name_in_root(address), "hidden");
}

Test(debug_file, is_found_by_link_in_each_usual_place)
{
	uint64_t address = build("-Wl,--build-id=none");
	run_ok("objcopy --add-gnu-debuglink=a.debug a");
	const char *places[] = {"opt/a.debug", "opt/.debug/a.debug", "usr/lib/debug/opt/a.debug"};
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		move_debug_file(places[i]);
		cr_expect_str_eq(name_in_root(address), "hidden");
	}
	run_ok("echo changed >> %s", places[2]);
	cr_expect_str_eq(name_in_root(address), "");
}

Test(debug_file, of_another_build_is_passed_over)
{
	build("-Wl,--build-id=0xffffffff");
	move_debug_file("usr/lib/debug/.build-id/ab/123456789abcde.debug");
	cr_expect_str_eq(name_in_root(build(BUILD_ID)), "");
}

Test(debug_file, that_is_a_fifo_does_not_block)
{
	uint64_t address = build(BUILD_ID);
	run_ok("objcopy --add-gnu-debuglink=a.debug a && mkdir opt && mkfifo opt/a.debug");
	cr_expect_str_eq(name_in_root(address), "");
}

Test(debug_file, minidebuginfo_adds_to_dynsym)
{
	uint64_t address = build(BUILD_ID);
	run_ok("objcopy -S -K hidden a.debug mini && xz -0 mini && "
	       "objcopy --add-section .gnu_debugdata=mini.xz a");
	cr_expect_str_eq(name_in_root(address), "hidden");
	cr_expect_str_eq(name_in_root(nm_find("whole", "main").address), "main");
}

static enum MHD_Result serve(void *path, struct MHD_Connection *connection, const char *url,
			     UNUSED const char *method, UNUSED const char *version,
			     UNUSED const char *body, UNUSED size_t *size, UNUSED void **state)
{
	struct stat status;
	if (strcmp(url, "/buildid/ab123456789abcde/debuginfo") != 0 || stat(path, &status) != 0)
		return MHD_NO;
	struct MHD_Response *response =
		MHD_create_response_from_fd(status.st_size, open(path, O_RDONLY));
	enum MHD_Result result = MHD_queue_response(connection, MHD_HTTP_OK, response);
	MHD_destroy_response(response);
	return result;
}

Test(debug_file, comes_from_debuginfod_when_that_is_asked_for)
{
	uint64_t address = build(BUILD_ID);
	struct sockaddr_in loopback = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
	struct MHD_Daemon *server = MHD_start_daemon(
		MHD_USE_INTERNAL_POLLING_THREAD, 0, NULL, NULL, serve, (void *)temp_path("a.debug"),
		MHD_OPTION_SOCK_ADDR, &loopback, MHD_OPTION_END);
	cr_assert_not_null(server);
	int port = MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port;
	setenv("no_proxy", "*", 1);
	setenv("DEBUGINFOD_CACHE_PATH", temp_path("cache"), 1);
	setenv("DEBUGINFOD_URLS", format("http://127.0.0.1:%d", port), 1);
	cr_expect_str_eq(name_in_root(address), "hidden");
	MHD_stop_daemon(server);

	unsetenv("DEBUGINFOD_URLS");
	cr_expect_str_eq(name_in_root(address), "");
}
