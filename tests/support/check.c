#include "support/check.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/vec.h"
#include "support/janitor.h"

#include <sys/stat.h>

void expect_error_at(struct error *err, const char *part, const char *file, int line)
{
	cr_assert_not_null(err, "%s:%d: no error, expected '%s'", file, line, part);
	cr_expect(strstr(err->message, part) || (err->hint && strstr(err->hint, part)),
		  "%s:%d: no '%s' in '%s'", file, line, part, err->message);
	error_destroy(err);
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);
	return value && *value;
}

void skip_test(const char *reason)
{
	cr_assert(!is_set("CI"), "cannot run in CI: %s", reason);
	// Criterion hides a skip's reason, and fails the whole run after a warning.
	fprintf(stderr, "[SKIP] %s: %s\n", criterion_current_test->name, reason);
	cr_skip_test("%s", reason);
}

void require_root(void)
{
	if (geteuid() != 0)
		skip_test("needs root");
}

bool accepting(void)
{
	return is_set("ACCEPT");
}

// Keeps the text reachable, so that the leak checker reports only the product's leaks.
static char *keep(char *text)
{
	static struct string_vec kept;
	VEC_PUSH(&kept, text);
	return text;
}

char *format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return keep(text);
}

const char *temp_dir(void)
{
	static const char *directory;
	if (!directory) {
		directory = mkdtemp(format("/tmp/smolder-test-XXXXXX"));
		cr_assert_not_null(directory);
		chmod(directory, 0755); // some tests run programs as another user
		janitor_start(directory);
	}
	return directory;
}

const char *temp_path(const char *name)
{
	return format("%s/%s", temp_dir(), name);
}

const char *temp_file(const char *contents)
{
	static int count;
	const char *path = temp_path(format("file-%d", ++count));
	CLEANUP(fclose) FILE *file = fopen(path, "we");
	cr_assert_not_null(file);
	fputs(contents, file);
	return path;
}

char *read_text(const char *path)
{
	char *text = NULL;
	assert_ok(file_read(path, SIZE_MAX, &text, NULL));
	return keep(text);
}

uint64_t random_next(uint64_t *seed)
{
	uint64_t x = *seed += 0x9e3779b97f4a7c15;
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

uint64_t random_below(uint64_t *seed, uint64_t bound)
{
	return random_next(seed) % bound;
}
