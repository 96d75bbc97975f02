#include "base/file.h"
#include "support/child.h"
#include "symbolizer/root.h"

#include <fcntl.h>
#include <signal.h>

Test(root, links_stay_inside)
{
	run_ok("mkdir jail && echo outside > file && echo inside > jail/file && cd jail && "
	       "ln -s /file absolute && ln -s ../../file relative && ln -s %s out",
	       temp_path("file"));
	int root_fd = open(temp_path("jail"), O_PATH), fd;
	const char *paths[] = {"/file", "/../file", "/absolute", "/relative"};
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		CLEANUP(free) char *text = NULL;
		assert_ok(root_open_file(root_fd, paths[i], &fd));
		assert_ok(file_read_fd(fd, 100, &text, NULL));
		cr_expect_str_eq(text, "inside\n");
	}
	expect_error(root_open_file(root_fd, "/out", &fd), "No such file");
}

Test(root, opens_only_regular_files_even_after_the_process_has_gone)
{
	run_ok("mkfifo fifo");
	struct child child = child_start("sleep 100");
	int root_fd, fd;
	assert_ok(root_open(child.pid, &root_fd));
	child_stop(&child, SIGKILL);

	assert_ok(root_open_file(root_fd, temp_file(""), &fd));
	expect_error(root_open_file(root_fd, temp_path("fifo"), &fd), "not a regular file");
	expect_error(root_open_file(root_fd, temp_dir(), &fd), "not a regular file");
	expect_error(root_open_file(root_fd, "/dev/null", &fd), "not a regular file");
	expect_error(root_open_file(root_fd, "/proc/self/status", &fd), "not a regular file");
}
