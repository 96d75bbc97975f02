#include "capture/process/binary.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/procfs.h"
#include "base/text.h"
#include "base/vec.h"
#include "symbolizer/root.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#define MAX_UNUSED 32
#define KEEP_UNUSED_NS (10 * NS_PER_S)
#define VDSO_KEY 1

static int put_node(void *context, uint32_t id, const struct table_node *node)
{
	// The kernel refills the map's free list in the background, and a burst can outrun it.
	for (int tries = 0; bpf_map_update_elem(*(int *)context, &id, node, BPF_ANY); tries++) {
		if (errno != ENOMEM || tries == 100)
			return errno;
		usleep(100);
	}
	return 0;
}

static void remove_node(void *context, uint32_t id)
{
	bpf_map_delete_elem(*(int *)context, &id);
}

void binaries_init(struct binaries *binaries, struct loader *loader, int nodes_fd, bool lines)
{
	*binaries = (struct binaries){
		loader, nodes_fd, {put_node, remove_node, &binaries->nodes_fd}, lines};
}

struct root *binaries_open_root(struct binaries *binaries, pid_t pid)
{
	CLEANUP(close) int fd = -1;
	struct statx status;
	if (error_discard(root_open(pid, &fd)) ||
	    statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status) != 0)
		return NULL;
	uint64_t identity[] = {status.stx_mnt_id, status.stx_ino};
	uint64_t key = hash_bytes(identity, sizeof(identity));
	union map_value *known = map_insert(&binaries->roots, key);
	if (!known->pointer)
		known->pointer = xmemdup(&(struct root){TAKE_FD(fd), key}, sizeof(struct root));
	return root_share(known->pointer);
}

struct root *root_share(struct root *root)
{
	if (root)
		root->references++;
	return root;
}

void root_release(struct binaries *binaries, struct root *root)
{
	if (!root || --root->references)
		return;
	map_remove(&binaries->roots, root->key);
	close(root->fd);
	free(root);
}

// This opens with O_PATH first, because the mapping may be of a device, which merely opening could
// affect.
static int open_through_process(pid_t pid, const struct code_region *region)
{
	CLEANUP(free)
	char *link = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, procfs_living_id(pid),
			       region->start, region->end);
	CLEANUP(close) int handle = open(link, O_PATH | O_CLOEXEC);
	struct stat status;
	if (handle < 0 || fstat(handle, &status) != 0 || !S_ISREG(status.st_mode))
		return -1;
	CLEANUP(free) char *again = xasprintf("/proc/self/fd/%d", handle);
	return open(again, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static int open_through_root(const struct root *root, const struct code_region *region)
{
	int fd = -1;
	if (root)
		error_discard(root_open_file(root->fd, region->path, &fd));
	return fd;
}

static int open_mapped_file(pid_t pid, const struct root *root, const struct code_region *region,
			    struct stat *status)
{
	for (int way = 0; way < 2; way++) {
		CLEANUP(close)
		int fd = way == 0 ? open_through_process(pid, region)
				  : open_through_root(root, region);
		if (fd >= 0 && fstat(fd, status) == 0 && status->st_ino == region->inode)
			return TAKE_FD(fd);
	}
	return -1;
}

static struct binary *add_binary(struct binaries *binaries, uint64_t key, struct elf_file *elf,
				 struct root *root)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));
	*binary =
		(struct binary){.elf = elf, .key = key, .root = root_share(root), .references = 1};
	map_insert(&binaries->files, key)->pointer = binary;
	return binary;
}

struct binary *binaries_open(struct binaries *binaries, pid_t pid, struct root *root,
			     const struct code_region *region)
{
	bool is_vdso = text_equals(region->path, "[vdso]");
	struct stat status = {0};
	CLEANUP(close) int fd = is_vdso ? -1 : open_mapped_file(pid, root, region, &status);
	if (fd < 0 && !is_vdso)
		return NULL;
	uint64_t identity[] = {status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec,
			       status.st_mtim.tv_nsec};
	uint64_t key = is_vdso ? VDSO_KEY : hash_bytes(identity, sizeof(identity));
	struct binary *known = map_get(&binaries->files, key);
	if (known)
		return binary_share(binaries, known);

	struct elf_file *elf = NULL;
	if (error_discard(
		    is_vdso ? elf_open_vdso(&elf)
			    : elf_open(TAKE_FD(fd), root ? root->fd : -1, region->path, &elf)))
		return NULL;
	elf_set_downloads(elf, false, NULL);
	return add_binary(binaries, key, elf, is_vdso ? NULL : root);
}

struct binary *binary_share(struct binaries *binaries, struct binary *binary)
{
	if (binary && !binary->references++)
		binaries->unused--;
	return binary;
}

static void close_unused(struct binaries *binaries, struct binary *binary)
{
	binaries->unused--;
	map_remove(&binaries->files, binary->key);
	unwind_table_unload(&binaries->nodes, &binary->table);
	error_destroy(binary->table_failure);
	elf_destroy(binary->elf);
	root_release(binaries, binary->root);
	free(binary);
}

static struct binary *longest_unused(const struct binaries *binaries)
{
	struct binary *oldest = NULL;
	MAP_FOREACH(entry, &binaries->files) {
		struct binary *binary = entry->value.pointer;
		if (!binary->references &&
		    (!oldest || binary->unused_since_ns < oldest->unused_since_ns))
			oldest = binary;
	}
	return oldest;
}

void binary_release(struct binaries *binaries, struct binary *binary)
{
	if (!binary || --binary->references)
		return;
	binary->unused_since_ns = clock_monotonic_ns();
	if (++binaries->unused > MAX_UNUSED)
		close_unused(binaries, longest_unused(binaries));
}

void binaries_sweep(struct binaries *binaries, uint64_t now_ns)
{
	while (binaries->unused) {
		struct binary *oldest = longest_unused(binaries);
		if (oldest->unused_since_ns + KEEP_UNUSED_NS > now_ns)
			return;
		close_unused(binaries, oldest);
	}
}

void binaries_clear(struct binaries *binaries)
{
	binaries_sweep(binaries, UINT64_MAX);
	map_clear(&binaries->files);
	map_clear(&binaries->roots);
}
