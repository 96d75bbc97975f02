#include "symbolizer/elf/debug_file.h"

#include "base/alloc.h"
#include "base/reader.h"
#include "base/text.h"
#include "symbolizer/root.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <fcntl.h>
#include <lzma.h>
#include <zlib.h>

#define DEBUGINFOD_LIBRARY "libdebuginfod.so.1"
#define DEBUG_FOLDER "/usr/lib/debug"
#define MAX_CHECKSUMMED_BYTES (1 << 30)
#define MAX_EMBEDDED_BYTES (64 << 20)

// The right file is recognised by its build id or, without a build id, by its checksum.
struct identity {
	const struct build_id *id;
	uint32_t crc;
};

static bool has_checksum(const struct elf_image *image, uint32_t expected)
{
	if (image->size > MAX_CHECKSUMMED_BYTES)
		return false;
	uint8_t buffer[32 << 10];
	uLong crc = 0;
	for (uint64_t at = 0; at < image->size; at += sizeof(buffer)) {
		ssize_t size = pread(image->fd, buffer, sizeof(buffer), at);
		crc = crc32(crc, buffer, MAX(size, 0));
	}
	return crc == expected;
}

static struct elf_image *open_if_right(int fd, const struct identity *wanted)
{
	CLEANUP(image_destroy) struct elf_image *image = NULL;
	if (fd < 0 || error_discard(image_open(fd, &image)))
		return NULL;
	bool is_right = wanted->id->size
				? memcmp(&image->build_id, wanted->id, sizeof(*wanted->id)) == 0
				: has_checksum(image, wanted->crc);
	return is_right ? TAKE(image) : NULL;
}

static struct elf_image *open_under(int root_fd, const char *path, const struct identity *wanted)
{
	int fd = -1;
	if (root_fd >= 0)
		error_discard(root_open_file(root_fd, path, &fd));
	return open_if_right(fd, wanted);
}

static PRINTF_LIKE(3, 4) struct elf_image *try_path(int root_fd, const struct identity *wanted,
						    const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	CLEANUP(free) char *path = xvasprintf(format, arguments);
	va_end(arguments);
	CLEANUP(close) int host_fd = open("/", O_PATH | O_CLOEXEC);
	return open_under(root_fd, path, wanted) ?: open_under(host_fd, path, wanted);
}

static struct elf_image *find_installed(const struct build_id *id, int root_fd)
{
	if (id->size < 2)
		return NULL;
	char hex[2 * sizeof(id->bytes) + 1];
	for (size_t i = 0; i < id->size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
	return try_path(root_fd, &(struct identity){id}, DEBUG_FOLDER "/.build-id/%.2s/%s.debug",
			hex, hex + 2);
}

static struct elf_image *find_linked(const struct elf_image *program, int root_fd, const char *path)
{
	const struct extent *section = &program->sections[SECTION_DEBUGLINK];
	CLEANUP(free) char *link = image_load(program, section);
	struct reader reader = reader_over(link, link ? section->size : 0);
	const char *name = reader_string(&reader);
	reader_seek(&reader, (reader_offset(&reader) + 3) & ~3UL);
	struct identity wanted = {&program->build_id, reader_le(&reader, 4)};
	if (reader.failed || strchr(name, '/'))
		return NULL;

	CLEANUP(free) char *folder = xstrndup(path, text_basename(path) - path);
	// A debug link may have the program's own name. The file is then in one of the other two
	// places.
	bool is_self = text_equals(name, text_basename(path));
	return (is_self ? NULL : try_path(root_fd, &wanted, "%s%s", folder, name))
		       ?: try_path(root_fd, &wanted, "%s.debug/%s", folder, name)
		       ?: try_path(root_fd, &wanted, DEBUG_FOLDER "/%s%s", folder, name);
}

#define LOOK_UP(library, function) ((__typeof__(&(function)))dlsym(library, #function))

// libdebuginfod calls this about once a second, and gives up if the result is not 0.
static int is_cancelled(debuginfod_client *client, UNUSED long done, UNUSED long total)
{
	void *library = dlopen(DEBUGINFOD_LIBRARY, RTLD_NOW | RTLD_NOLOAD);
	const bool *cancelled = LOOK_UP(library, debuginfod_get_user_data)(client);
	return cancelled && __atomic_load_n(cancelled, __ATOMIC_RELAXED);
}

// The library is loaded on demand, so that only those who use debuginfod need it.
static struct elf_image *download(const struct build_id *id, struct debug_search *search)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
	if (!id->size || !urls || !*urls)
		return NULL;
	search->missed_download |= !search->downloads;
	if (!search->downloads)
		return NULL;
	void *library = dlopen(DEBUGINFOD_LIBRARY, RTLD_NOW);
	debuginfod_client *client = library ? LOOK_UP(library, debuginfod_begin)() : NULL;
	if (!client)
		return NULL;
	LOOK_UP(library, debuginfod_set_user_data)(client, (void *)search->cancelled);
	LOOK_UP(library, debuginfod_set_progressfn)(client, is_cancelled);
	int fd = LOOK_UP(library, debuginfod_find_debuginfo)(client, id->bytes, id->size, NULL);
	LOOK_UP(library, debuginfod_end)(client);
	if (fd >= 0)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	return open_if_right(fd, &(struct identity){id});
}

struct elf_image *debug_file_named(const struct build_id *id, struct debug_search *search,
				   const char *path)
{
	struct elf_image *image = find_installed(id, search->root_fd);
	image = image ?: try_path(search->root_fd, &(struct identity){id}, "%s", path);
	return image ?: download(id, search);
}

struct elf_image *debug_file_of(const struct elf_image *program, struct debug_search *search,
				const char *path)
{
	struct elf_image *image = find_installed(&program->build_id, search->root_fd);
	image = image ?: find_linked(program, search->root_fd, path);
	return image ?: download(&program->build_id, search);
}

static bool decompress(const uint8_t *data, size_t size, struct byte_vec *out)
{
	lzma_stream stream = {.next_in = data, .avail_in = size};
	lzma_ret result = lzma_stream_decoder(&stream, 2 * MAX_EMBEDDED_BYTES, 0);
	while (result == LZMA_OK && out->count < MAX_EMBEDDED_BYTES) {
		VEC_RESERVE(out, 64 << 10);
		stream.next_out = out->items + out->count;
		stream.avail_out = out->capacity - out->count;
		result = lzma_code(&stream, LZMA_FINISH);
		out->count = stream.total_out;
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END;
}

struct elf_image *debug_file_embedded(const struct elf_image *program)
{
	const struct extent *section = &program->sections[SECTION_DEBUGDATA];
	CLEANUP(free) uint8_t *compressed = image_load(program, section);
	CLEANUP(vec_free) struct byte_vec contents = {0};
	struct elf_image *image = NULL;
	if (compressed && decompress(compressed, section->size, &contents))
		error_discard(image_open_memory(contents.items, contents.count, &image));
	return image;
}
