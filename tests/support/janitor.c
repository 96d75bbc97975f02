#include "support/janitor.h"

#include "support/check.h"

#include <errno.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

// The test shares this list with a process that waits for the test's end, and then cleans up.
static struct chores {
	pid_t test;
	bool done;
	const char *folder;
	pid_t groups[4096];
	char cgroups[8][256];
	size_t cgroup_count;
} * chores;

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
			UNUSED struct FTW *position)
{
	remove(path);
	return 0;
}

static void do_chores(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(chores->groups); i++)
		if (chores->groups[i] && kill(-chores->groups[i], SIGKILL) == 0)
			waitpid(chores->groups[i], NULL, 0);
	for (size_t i = 0; i < chores->cgroup_count; i++)
		for (int tries = 1000; rmdir(chores->cgroups[i]) != 0 && errno == EBUSY && tries;
		     tries--)
			poll(NULL, 0, 10);
	nftw(chores->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	chores->done = true;
}

static void finish_test(void)
{
	if (getpid() == chores->test)
		do_chores();
}

static void outlive(int test_fd)
{
	setsid();
	dup2(test_fd, 0);
	close_range(1, ~0U, 0);
	while (poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, -1) != 1)
		continue;
	if (!chores->done)
		do_chores();
}

void janitor_start(const char *folder)
{
	chores = mmap(NULL, sizeof(*chores), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	cr_assert_neq(chores, MAP_FAILED);
	chores->test = getpid();
	chores->folder = folder;
	atexit(finish_test);

	CLEANUP(close) int test_fd = pidfd_open(getpid(), 0);
	cr_assert_geq(test_fd, 0);
	// The janitor is a grandchild, so that the test's only children are those that it starts.
	pid_t middle = fork();
	cr_assert_geq(middle, 0);
	if (middle == 0) {
		if (fork() == 0)
			outlive(test_fd);
		_exit(0);
	}
	waitpid(middle, NULL, 0);
}

static void replace_group(pid_t old, pid_t new)
{
	for (size_t i = 0; i < ARRAY_SIZE(chores->groups); i++) {
		if (chores->groups[i] == old) {
			chores->groups[i] = new;
			return;
		}
	}
	cr_assert_fail("too many children at once");
}

void janitor_add_group(pid_t group)
{
	replace_group(0, group);
}

void janitor_add_cgroup(const char *folder)
{
	cr_assert_lt(chores->cgroup_count, ARRAY_SIZE(chores->cgroups));
	snprintf(chores->cgroups[chores->cgroup_count++], sizeof(*chores->cgroups), "%s", folder);
}

void janitor_forget_group(pid_t group)
{
	replace_group(group, 0);
}
