#include "http/credentials.h"

#include "base/alloc.h"
#include "base/text_file.h"

#include <ctype.h>
#include <string.h>

#define MAX_FILE_BYTES (64 << 10)

static bool is_one_line(const char *text)
{
	for (; *text; text++)
		if (iscntrl((unsigned char)*text) && *text != '\t')
			return false;
	return true;
}

struct error *credentials_read_token(const char *path, char **ret)
{
	CLEANUP(free) char *text = NULL;
	struct error *err = text_file_read(path, MAX_FILE_BYTES, &text);
	if (err)
		return err;
	const char *token = text_file_trim(text);
	if (!*token || !is_one_line(token))
		return error_hint(error_usage("%s does not hold one token", path),
				  "a token is a single line, the same for a server and its "
				  "clients; `head -c 24 /dev/urandom | base64` makes a token");
	*ret = xstrdup(token);
	return NULL;
}

static struct error *write_token(const char *path, FILE *out)
{
	CLEANUP(free) char *token = NULL;
	struct error *err = credentials_read_token(path, &token);
	if (!err)
		fprintf(out, "Authorization: Bearer %s\n", token);
	return err;
}

static struct error *write_headers(const char *path, FILE *out)
{
	CLEANUP(free) char *text = NULL;
	struct error *err = text_file_read(path, MAX_FILE_BYTES, &text);
	if (err)
		return err;
	char *rest = text;
	for (unsigned number = 1; rest; number++) {
		const char *line = text_file_trim(strsep(&rest, "\n"));
		if (!*line || *line == '#')
			continue;
		size_t name_length = strcspn(line, ": \t");
		if (!name_length || line[name_length] != ':' || !is_one_line(line))
			return error_create("line %u of %s is not 'Name: value'", number, path);
		fprintf(out, "%s\n", line);
	}
	return NULL;
}

struct error *credentials_read(const struct credentials *credentials, char **ret)
{
	CLEANUP(free) char *lines = NULL;
	size_t size;
	FILE *out = open_memstream(&lines, &size);
	struct error *err = NULL;
	if (credentials->token_file)
		err = write_token(credentials->token_file, out);
	if (!err && credentials->header_file)
		err = write_headers(credentials->header_file, out);
	fclose(out);
	if (!err)
		*ret = TAKE(lines);
	return err;
}
