#include "base/text_file.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct error *text_file_read(const char *path, size_t max_size, char **ret)
{
	CLEANUP(free) char *text = NULL;
	size_t size;
	struct error *err = file_read(path, max_size, &text, &size);
	if (err)
		return err;
	if (strlen(text) != size)
		return error_usage("%s is not UTF-8 text: it holds a NUL byte", path);
	const char *in =
		text_starts_with(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
	char *out = text;
	for (; *in; in++)
		if (!text_starts_with(in, "\r\n"))
			*out++ = (char)(*in == '\r' ? '\n' : *in);
	*out = '\0';
	*ret = TAKE(text);
	return NULL;
}

char *text_file_trim(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
		*--end = '\0';
	return text;
}
