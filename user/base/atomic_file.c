#include "base/atomic_file.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/user.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

struct atomic_file {
	char *path;	 // with links resolved
	char *temporary; // NULL when writing in place
	FILE *stream;
};

static struct error *cannot_write(int errnum, const char *path)
{
	struct error *err = error_errno(errnum, "cannot write %s", path);
	if (errnum == ENOSPC || errnum == EDQUOT || errnum == EFBIG)
		return error_hint(err, "free some space, or write to another file system");
	if (errnum == ENOENT)
		return error_hint(err, "create its folder first");
	if (errnum == EISDIR)
		return error_hint(err, "name a file in that folder");
	return error_hint(err, "choose a file in a folder that you may write to");
}

// `ret->st_mode` is 0 if there is no such file.
static struct error *inspect(const char *path, struct stat *ret)
{
	if (stat(path, ret) != 0) {
		*ret = (struct stat){0};
		return errno == ENOENT && *path ? NULL : cannot_write(errno, path);
	}
	if (S_ISDIR(ret->st_mode))
		return cannot_write(EISDIR, path);
	return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 ? NULL : cannot_write(errno, path);
}

// The names of open descriptors may lead to a regular file, which the shell has opened for us.
static bool is_written_in_place(const char *path, const struct stat *old)
{
	return old->st_mode &&
	       (!S_ISREG(old->st_mode) || text_starts_with(path, "/dev/std") ||
		text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/self/fd/"));
}

// Some file systems have no owners or modes, which is no reason to lose the file.
static void take_over_attributes(int fd, const struct stat *old)
{
	struct user owner = {old->st_uid, old->st_gid};
	if ((user_behind_sudo(&owner) || old->st_mode) && fchown(fd, owner.uid, owner.gid) != 0)
		errno = 0;
	if (old->st_mode)
		fchmod(fd, old->st_mode & 0777);
}

static int open_temporary(struct atomic_file *file, const struct stat *old)
{
	int folder_length = (int)(text_basename(file->path) - file->path);
	CLEANUP(free)
	char *temporary = xasprintf("%.*s.smolder-%d-%" PRIx64, folder_length, file->path, gettid(),
				    clock_unix_ns());
	int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		      old->st_mode ? 0600 : 0666);
	if (fd >= 0) {
		file->temporary = TAKE(temporary);
		take_over_attributes(fd, old);
	}
	return fd;
}

struct error *atomic_file_create(const char *path, struct atomic_file **ret)
{
	struct stat old;
	struct error *err = inspect(path, &old);
	if (err)
		return err;

	CLEANUP(atomic_file_destroy) struct atomic_file *file = xcalloc(1, sizeof(*file));
	bool in_place = is_written_in_place(path, &old);
	file->path = old.st_mode && !in_place ? realpath(path, NULL) : xstrdup(path);
	if (!file->path)
		return cannot_write(errno, path);
	CLEANUP(close)
	int fd = in_place ? open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC)
			  : open_temporary(file, &old);
	if (fd >= 0)
		file->stream = fdopen(fd, "w");
	if (!file->stream)
		return cannot_write(errno, path);
	TAKE_FD(fd);
	*ret = TAKE(file);
	return NULL;
}

struct error *atomic_file_check(const char *path)
{
	struct stat old;
	struct error *err = inspect(path, &old);
	if (err || is_written_in_place(path, &old))
		return err;
	CLEANUP(atomic_file_destroy) struct atomic_file *file = NULL;
	return atomic_file_create(path, &file);
}

FILE *atomic_file_stream(const struct atomic_file *file)
{
	return file->stream;
}

struct error *atomic_file_commit(struct atomic_file *file)
{
	if (fflush(file->stream) != 0 || ferror(file->stream))
		return cannot_write(errno ? errno : EIO, file->path);
	if (!file->temporary)
		return NULL;
	if ((fsync(fileno(file->stream)) != 0 && errno != EINVAL) ||
	    rename(file->temporary, file->path) != 0)
		return cannot_write(errno, file->path);
	free(TAKE(file->temporary));
	return NULL;
}

void atomic_file_destroy(struct atomic_file *file)
{
	if (!file)
		return;
	if (file->stream)
		fclose(file->stream);
	if (file->temporary)
		unlink(file->temporary);
	free(file->temporary);
	free(file->path);
	free(file);
}
