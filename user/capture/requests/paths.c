#include "capture/requests/paths.h"

#include "base/attributes.h"
#include "base/hash.h"

#include <ctype.h>
#include <string.h>

#define MAX_WORD_BYTES 40
// "v2", "oauth2" and "i18n" are words.
#define MAX_WORD_DIGITS 2
#define ENDS_PATH (1ULL << 32)

struct segment {
	const char *text;
	size_t length;
};

static bool looks_like_id(struct segment segment)
{
	size_t digits = 0, letters = 0, hexadecimal = 0;
	bool has_dot = false;
	for (size_t i = 0; i < segment.length; i++) {
		unsigned char byte = segment.text[i];
		// These come from data that was put into the path, such as a mail address.
		if (byte <= ' ' || byte > '~' || strchr("%@=&", byte))
			return true;
		digits += !!isdigit(byte);
		letters += !!isalpha(byte);
		hexadecimal += isxdigit(byte) || byte == '-';
		has_dot |= byte == '.';
	}
	if (segment.length > MAX_WORD_BYTES || digits > MAX_WORD_DIGITS)
		return true;
	if (hexadecimal == segment.length && segment.length >= (digits ? 6 : 16))
		return true;
	return digits && (!letters || (has_dot && isdigit((unsigned char)segment.text[0])));
}

static bool has_room(struct paths *paths, uint32_t pid)
{
	const union map_value *count = map_find(&paths->counts, pid);
	bool is_full = paths->starts.count >= MAX_PATH_SEGMENTS ||
		       (count && count->number >= MAX_PATHS_PER_PROCESS);
	paths->overflowed |= is_full;
	return !is_full;
}

// Moves `*start` past the segment, which it may replace. Returns false if there is no room.
static bool follow_segment(struct paths *paths, uint32_t pid, uint64_t *start,
			   struct segment *segment)
{
	uint64_t next = hash_seeded(segment->text, segment->length, *start);
	const union map_value *branches = map_find(&paths->starts, *start);
	if (branches && (uint32_t)branches->number >= MAX_PATH_BRANCHES &&
	    !map_find(&paths->starts, next)) {
		*segment = (struct segment){PATH_ID, strlen(PATH_ID)};
		next = hash_seeded(segment->text, segment->length, *start);
	}
	if (!map_find(&paths->starts, next)) {
		if (!has_room(paths, pid))
			return false;
		map_insert(&paths->starts, *start)->number++;
		map_insert(&paths->starts, next);
	}
	*start = next;
	return true;
}

static bool end_path(struct paths *paths, uint32_t pid, uint64_t start)
{
	union map_value *known = map_find(&paths->starts, start);
	if (known->number & ENDS_PATH)
		return true;
	if (!has_room(paths, pid))
		return false;
	known->number |= ENDS_PATH;
	map_insert(&paths->counts, pid)->number++;
	return true;
}

// The first segment is the method with its space, and slashes part it from the others.
static bool write_name(struct paths *paths, uint32_t pid, const struct request_line *line, char *to)
{
	const char *end = line->text + MIN(line->length, MAX_REQUEST_LINE);
	uint64_t start = pid;
	for (const char *at = line->text;; *to++ = *at++) {
		const char *slash = memchr(at, '/', end - at);
		struct segment segment = {at, (slash ?: end) - at};
		if (!slash && line->was_cut)
			segment = (struct segment){PATH_REST, strlen(PATH_REST)};
		else if (at != line->text && looks_like_id(segment))
			segment = (struct segment){PATH_ID, strlen(PATH_ID)};
		if (!follow_segment(paths, pid, &start, &segment))
			return false;
		to = mempcpy(to, segment.text, segment.length);
		if (!slash)
			break;
		at = slash;
	}
	*to = '\0';
	return end_path(paths, pid, start);
}

void paths_name(struct paths *paths, uint32_t pid, const struct request_line *line,
		struct path_name *ret)
{
	if (!write_name(paths, pid, line, ret->text))
		memcpy(ret->text, ENDPOINT_OTHER, sizeof(ENDPOINT_OTHER));
}

void paths_clear(struct paths *paths)
{
	map_clear(&paths->starts);
	map_clear(&paths->counts);
	paths->overflowed = false;
}
