#include "base/error.h"

#include "base/alloc.h"
#include "base/escape.h"

#include <string.h>

#define FORMAT_ARGUMENTS(format) \
	({ \
		va_list arguments; \
		va_start(arguments, format); \
		char *formatted = xvasprintf(format, arguments); \
		va_end(arguments); \
		formatted; \
	})

static struct error *error_from(struct error fields)
{
	return xmemdup(&fields, sizeof(fields));
}

struct error *error_create(const char *format, ...)
{
	return error_from((struct error){.message = FORMAT_ARGUMENTS(format)});
}

struct error *error_usage(const char *format, ...)
{
	return error_from((struct error){.message = FORMAT_ARGUMENTS(format), .usage = true});
}

struct error *error_errno(int errnum, const char *format, ...)
{
	CLEANUP(free) char *context = FORMAT_ARGUMENTS(format);
	char buffer[128];
	char *message = xasprintf("%s: %s", context, strerror_r(errnum, buffer, sizeof(buffer)));
	return error_from((struct error){.message = message, .errnum = errnum});
}

struct error *error_wrap(struct error *err, const char *format, ...)
{
	CLEANUP(free) char *context = FORMAT_ARGUMENTS(format);
	CLEANUP(free) char *cause = err->message;
	err->message = xasprintf("%s: %s", context, cause);
	return err;
}

struct error *error_hint(struct error *err, const char *format, ...)
{
	char *hint = FORMAT_ARGUMENTS(format);
	free(err->hint);
	err->hint = hint;
	return err;
}

void error_destroy(struct error *err)
{
	if (!err)
		return;
	free(err->message);
	free(err->hint);
	free(err);
}

void error_print(const struct error *err, const char *level, FILE *out)
{
	fprintf(out, "%s: ", level);
	escape_terminal(out, err->message);
	if (err->hint) {
		fprintf(out, "\n%*s: ", (int)strlen(level), "hint");
		escape_terminal(out, err->hint);
	}
	fputc('\n', out);
}
