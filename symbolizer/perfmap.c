#include "symbolizer/perfmap.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/intern.h"
#include "symbolizer/root.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

// A full code cache of the default size takes about a third of each of these limits.
#define MAX_UPDATE_BYTES (32 << 20)
#define MAX_NAME_BYTES (32 << 20)
#define MAX_RANGES (1 << 19)

#define MAX_LINE_BYTES (64 << 10)
#define NO_NAME UINT32_MAX

struct range {
	uint64_t start;
	uint32_t size;
	uint32_t name;
};

DEFINE_VEC(range_vec, struct range)

struct perfmap {
	struct range_vec ranges; // sorted and disjoint
	struct intern names;
	uint64_t offset;      // of the first line not read yet
	uint64_t fingerprint; // of the file before that offset
	uint64_t replacements;
};

struct perfmap *perfmap_create(void)
{
	return xcalloc(1, sizeof(struct perfmap));
}

void perfmap_destroy(struct perfmap *map)
{
	if (!map)
		return;
	VEC_FREE(&map->ranges);
	intern_clear(&map->names);
	free(map);
}

struct error *perfmap_open(int root_fd, pid_t inner_pid, uid_t owner, uint64_t started_unix_ns,
			   int *ret_fd)
{
	char path[32];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", inner_pid);
	CLEANUP(close) int fd = -1;
	struct error *err = root_open_file_nofollow(root_fd, path, &fd);
	if (err)
		return err;

	struct stat status;
	if (fstat(fd, &status) != 0)
		return error_errno(errno, "cannot read %s", path);
	if (status.st_uid != owner && status.st_uid != 0)
		return error_hint(error_create("%s belongs to another user (%u) than its process",
					       path, status.st_uid),
				  "remove it, so that the process can write its own");
	if (status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec < started_unix_ns)
		return error_hint(error_create("%s is older than its process", path),
				  "remove it: an earlier process left it behind");
	*ret_fd = TAKE_FD(fd);
	return NULL;
}

static uint64_t range_end(const struct range *range)
{
	return range->start + range->size;
}

// Lays `newer` over `older`, and frees both.
static struct range_vec overlay(struct range_vec older, struct range_vec newer)
{
	struct range_vec result = {0};
	VEC_RESERVE(&result, older.count + newer.count);
	size_t next = 0;
	uint64_t done = 0;
	VEC_FOREACH(old, &older) {
		while (MAX(done, old->start) < range_end(old)) {
			uint64_t from = MAX(done, old->start);
			uint64_t cover = next < newer.count ? newer.items[next].start : UINT64_MAX;
			if (cover <= from) {
				VEC_PUSH(&result, newer.items[next]);
				done = range_end(&newer.items[next++]);
			} else {
				done = MIN(cover, range_end(old));
				VEC_PUSH(&result, (struct range){from, done - from, old->name});
			}
		}
	}
	for (; next < newer.count; next++)
		VEC_PUSH(&result, newer.items[next]);
	VEC_FREE(&older);
	VEC_FREE(&newer);
	return result;
}

// Returns the parts of the entries that no newer entry hides. The entries are oldest first, and
// this is a merge sort that uses `overlay`.
static struct range_vec flatten(const struct range *entries, size_t count)
{
	if (count > 1)
		return overlay(flatten(entries, count / 2),
			       flatten(entries + count / 2, count - count / 2));
	return (struct range_vec){xmemdup(entries, sizeof(*entries)), 1, 1};
}

static void forget_ranges(struct perfmap *map)
{
	map->replacements++;
	VEC_FREE(&map->ranges);
}

// Returns whether the range gives another name to an address that has one.
static bool renames(const struct perfmap *map, const struct range *range)
{
	size_t index = VEC_COUNT_UP_TO(&map->ranges, start, range_end(range) - 1);
	for (; index && range_end(&map->ranges.items[index - 1]) > range->start; index--)
		if (map->ranges.items[index - 1].name != range->name)
			return true;
	return false;
}

static void add_entries(struct perfmap *map, struct range_vec *entries)
{
	if (!entries->count)
		return;
	if (map->ranges.count > MAX_RANGES)
		forget_ranges(map);
	struct range_vec added = flatten(entries->items, entries->count);
	VEC_FOREACH(range, &added)
		map->replacements += renames(map, range);
	map->ranges = overlay(map->ranges, added);
	entries->count = 0;
}

// Once names fill their room, new code stays unnamed, but still hides the code that it replaced.
static uint32_t add_name(struct perfmap *map, const char *name, size_t length)
{
	uint32_t id;
	if (map->names.bytes < MAX_NAME_BYTES && intern_count(&map->names) < MAX_RANGES)
		return intern_add(&map->names, name, length);
	return intern_find(&map->names, name, length, &id) ? id : NO_NAME;
}

static bool parse_hex_field(char **text, uint64_t *value)
{
	if (!isxdigit((unsigned char)**text))
		return false;
	*value = strtoull(*text, text, 16);
	size_t blanks = strspn(*text, " \t");
	*text += blanks;
	return blanks;
}

static void parse_line(struct perfmap *map, char *line, struct range_vec *entries)
{
	uint64_t start, size;
	if (!parse_hex_field(&line, &start) || !parse_hex_field(&line, &size))
		return;
	size_t length = strcspn(line, "\r");
	if (length && size && size <= UINT32_MAX && start < UINT64_MAX - size)
		VEC_PUSH(entries, (struct range){start, size, add_name(map, line, length)});
}

// Reads whole lines up to `end`. With `skipping`, the offset is in the middle of a line.
static struct error *read_lines(struct perfmap *map, int fd, uint64_t end, bool skipping)
{
	CLEANUP(free) char *buffer = xmalloc(MAX_LINE_BYTES);
	CLEANUP(vec_free) struct range_vec entries = {0};
	ssize_t size = 0;
	for (uint64_t at = map->offset; at < end;) {
		size = pread(fd, buffer, MAX_LINE_BYTES, at);
		if (size <= 0)
			break;
		char *line = buffer, *newline;
		for (; (newline = memchr(line, '\n', buffer + size - line)); line = newline + 1) {
			*newline = '\0';
			if (!skipping)
				parse_line(map, line, &entries);
			skipping = false;
			map->offset = at + (newline + 1 - buffer);
		}
		if (size < MAX_LINE_BYTES)
			break;
		skipping = line == buffer;
		at += skipping ? size : line - buffer;
		if (entries.count >= MAX_RANGES / 4)
			add_entries(map, &entries);
	}
	struct error *err = size < 0 ? error_errno(errno, "cannot read the perf map") : NULL;
	add_entries(map, &entries);
	return err;
}

// Tells a file that grew from one that was written anew, by how its known part starts and ends.
static uint64_t fingerprint(int fd, uint64_t length)
{
	char head[4096], tail[sizeof(head)];
	ssize_t size = MIN(length, sizeof(head));
	if (pread(fd, head, size, 0) != size || pread(fd, tail, size, length - size) != size)
		return 0;
	return hash_seeded(tail, size, hash_bytes(head, size));
}

struct error *perfmap_update(struct perfmap *map, int fd)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return error_errno(errno, "cannot read the perf map");
	uint64_t size = status.st_size;
	if (size < map->offset || fingerprint(fd, map->offset) != map->fingerprint)
		map->offset = 0;

	bool skipping = size - map->offset > MAX_UPDATE_BYTES;
	if (skipping) {
		// The lines that we pass over may have replaced any of the known ones.
		forget_ranges(map);
		map->offset = size - MAX_UPDATE_BYTES;
	}
	struct error *err = read_lines(map, fd, size, skipping);
	map->fingerprint = fingerprint(fd, map->offset);
	return err;
}

const char *perfmap_find(struct perfmap *map, uint64_t address)
{
	size_t after = VEC_COUNT_UP_TO(&map->ranges, start, address);
	if (!after)
		return NULL;
	const struct range *range = &map->ranges.items[after - 1];
	if (address >= range_end(range) || range->name == NO_NAME)
		return NULL;
	return intern_data(&map->names, range->name);
}

uint64_t perfmap_replacements(const struct perfmap *map)
{
	return map->replacements;
}
