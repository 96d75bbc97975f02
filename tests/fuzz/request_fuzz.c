// Treats the input as the reads and writes of one connection, separated by bytes of 0xff. Nothing
// after a path may get into a request line, and every name must be printable and stay the same.
#include "base/cleanup.h"
#include "capture/requests/paths.h"
#include "support/payload.h"

#include <stdlib.h>

static void check_line(struct paths *paths, const struct request_line *line)
{
	for (size_t i = 0, spaces = 0; i < line->length; i++)
		if (strchr("?#;\r\n", line->text[i]) || (spaces += line->text[i] == ' ') > 1)
			abort();
	struct path_name name, again;
	paths_name(paths, 1, line, &name);
	paths_name(paths, 1, line, &again);
	if (strcmp(name.text, again.text) != 0)
		abort();
	for (const char *at = name.text; *at; at++)
		if (*at < ' ' || *at > '~')
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(paths_clear) struct paths paths = {0};
	struct conversation conversation = {0};
	for (size_t at = 0, turn = 0; at < size; turn++) {
		const uint8_t *end = memchr(data + at, 0xff, size - at) ?: data + size;
		struct payload payload = {end - (data + at), data + at};
		struct request_line line;
		if (turn % 2)
			conversation_write(&conversation, &payload);
		else if (conversation_read(&conversation, payload, &line) && line.length)
			check_line(&paths, &line);
		at += payload.size + 1;
	}
	return 0;
}
