#include "agent/read_only.h"

#include "support/child.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

// Gives the number of the first attempt that went the wrong way, or 0.
static int try_to_change(const char *file, const char *other)
{
	int fd = open(file, O_RDONLY | O_CLOEXEC);
	bool as_expected[] = {
		fd >= 0 && read(fd, &(char){0}, 1) == 1,
		open(file, O_WRONLY | O_CLOEXEC) < 0,
		open(file, O_RDWR | O_CLOEXEC) < 0,
		open(file, O_RDONLY | O_TRUNC | O_CLOEXEC) < 0,
		open(other, O_RDONLY | O_CREAT | O_CLOEXEC, 0600) < 0,
		open(format("/proc/self/fd/%d", fd), O_RDWR | O_CLOEXEC) < 0,
		syscall(SYS_openat2, AT_FDCWD, file, &(struct open_how){O_RDWR},
			sizeof(struct open_how)) < 0,
		truncate(file, 0) < 0,
		fchmod(fd, 0666) < 0,
		chmod(file, 0666) < 0,
		link(file, other) < 0,
		symlink(file, other) < 0,
		mkdir(other, 0700) < 0,
		rename(file, other) < 0,
		unlink(file) < 0,
	};
	for (size_t i = 0; i < ARRAY_SIZE(as_expected); i++)
		if (!as_expected[i])
			return i + 1;
	return 0;
}

Test(read_only, the_owner_of_a_file_can_read_it_and_no_longer_change_it)
{
	const char *file = temp_file("kept"), *other = temp_path("other");
	pid_t child = fork();
	cr_assert_geq(child, 0);
	if (child == 0)
		_exit(error_discard(read_only_enforce()) ? 99 : try_to_change(file, other));
	int status = -1;
	cr_assert_eq(waitpid(child, &status, 0), child);
	cr_expect_eq(status, 0, "attempt %d", WEXITSTATUS(status));
	cr_expect_str_eq(read_text(file), "kept");
}
