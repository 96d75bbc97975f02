#include "base/file.h"

#include "base/alloc.h"
#include "base/vec.h"

#include <errno.h>
#include <fcntl.h>

enum {
	READ_SIZE = 4096,
	TRY_READ_LIMIT = 64 << 20
};

struct error *file_read_fd(int fd, size_t max_size, char **ret, size_t *ret_size)
{
	CLEANUP(vec_free) VEC(char) data = {0};
	for (;;) {
		VEC_RESERVE(&data, READ_SIZE);
		ssize_t got = read(fd, data.items + data.count, data.capacity - data.count);
		if (got == 0)
			break;
		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			return error_errno(errno, "cannot read");
		data.count += got;
		if (data.count > max_size)
			return error_errno(EFBIG, "more than %zu bytes", max_size);
	}
	data.items[data.count] = '\0';
	if (ret_size)
		*ret_size = data.count;
	*ret = TAKE(data.items);
	return NULL;
}

struct error *file_read(const char *path, size_t max_size, char **ret, size_t *ret_size)
{
	CLEANUP(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_errno(errno, "cannot open %s", path);
	struct error *err = file_read_fd(fd, max_size, ret, ret_size);
	return err ? error_wrap(err, "%s", path) : NULL;
}

char *file_try_read(const char *path_format, ...)
{
	va_list arguments;
	va_start(arguments, path_format);
	CLEANUP(free) char *path = xvasprintf(path_format, arguments);
	va_end(arguments);
	char *text = NULL;
	error_discard(file_read(path, TRY_READ_LIMIT, &text, NULL));
	return text;
}
