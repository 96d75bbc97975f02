#include "base/atomic_file.h"

#include "support/child.h"

#include <signal.h>
#include <sys/resource.h>

static struct error *write_file(const char *path, const char *text)
{
	CLEANUP(atomic_file_destroy) struct atomic_file *file = NULL;
	struct error *err = atomic_file_create(path, &file);
	if (!err)
		fputs(text, atomic_file_stream(file));
	return err ?: atomic_file_commit(file);
}

static void expect_only_old_file(void)
{
	cr_expect_str_eq(run_ok("ls -A out; cat out/a"), "a\nold\n");
}

static const char *make_old_file(void)
{
	run_ok("mkdir out; echo old > out/a; chmod 640 out/a");
	return temp_path("out/a");
}

Test(atomic_file, the_older_file_stays_until_the_commit)
{
	const char *path = make_old_file();
	struct atomic_file *file;
	assert_ok(atomic_file_create(path, &file));
	fputs("half", atomic_file_stream(file));
	fflush(atomic_file_stream(file));
	cr_expect_str_eq(read_text(path), "old\n");
	atomic_file_destroy(file);
	assert_ok(atomic_file_check(path));
	assert_ok(atomic_file_check(temp_path("out/b")));
	expect_only_old_file();
}

Test(atomic_file, a_failed_write_leaves_the_older_file_whole)
{
	const char *path = make_old_file();
	struct rlimit before;
	getrlimit(RLIMIT_FSIZE, &before);
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
	struct error *err = write_file(path, format("%100000d", 1));
	setrlimit(RLIMIT_FSIZE, &before);
	expect_error(err, "free some space");
	expect_only_old_file();
}

Test(atomic_file, keeps_the_mode_and_writes_through_a_link)
{
	make_old_file();
	run_ok("ln -s out/a link");
	assert_ok(write_file(temp_path("link"), "new\n"));
	cr_expect_str_eq(run_ok("readlink link; stat -c %%a out/a; cat out/a"),
			 "out/a\n640\nnew\n");
}

Test(atomic_file, a_fifo_is_written_in_place_and_not_waited_for_by_the_check)
{
	run_ok("mkfifo fifo");
	assert_ok(atomic_file_check(temp_path("fifo")));
	struct child reader = child_start("cat fifo");
	assert_ok(write_file(temp_path("fifo"), "text"));
	cr_expect_str_eq(child_wait(&reader).out, "text");
}

Test(atomic_file, belongs_to_the_user_behind_sudo)
{
	require_root();
	setenv("SUDO_UID", "1234", 1);
	setenv("SUDO_GID", "5678", 1);
	assert_ok(write_file(temp_path("a"), "text"));
	cr_expect_str_eq(run_ok("stat -c %%u:%%g a"), "1234:5678\n");
}

Test(atomic_file, a_bad_path_gets_its_remedy)
{
	expect_error(atomic_file_check(temp_path("missing/a")), "create its folder");
	expect_error(atomic_file_check(temp_dir()), "name a file in that folder");
	expect_error(atomic_file_check(""), "cannot write");
}
