#include "capture/process/mappings.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "capture/process/binary_load.h"
#include "proc/process.h"
#include "unwind/host_walk.h"

#include <bpf/bpf.h>

// An unknown pc is mostly a wrong guess of the unwinder, which must not cost a scan each time.
#define RESCAN_PAUSE_NS NS_PER_S
// Loading ahead stops at either limit. The other tables are loaded when a walk needs them.
#define LIKELY_MAPPINGS 48
#define LIKELY_CODE_BYTES (48 << 20)

bool mapping_is_generated(const struct mapping *mapping)
{
	const char *path = mapping->region.path;
	if (path[0] != '/')
		return !text_equals(path, "[vdso]") && !text_equals(path, "[uprobes]");
	return text_starts_with(path, "//anon") || text_starts_with(path, "/anon_hugepage") ||
	       text_starts_with(path, "/dev/zero") || text_starts_with(path, "/SYSV") ||
	       (text_starts_with(path, "/memfd:") && mapping->opened && !mapping->binary);
}

static size_t count_twins_below(const struct process *process, const struct code_region *region)
{
	size_t count = 0;
	VEC_FOREACH(other, &process->mappings)
		count += other->region.start < region->start &&
			 other->region.offset == region->offset &&
			 text_equals(other->region.path, region->path);
	return count;
}

struct binary *mapping_binary(struct processes *all, struct process *process,
			      struct mapping *mapping)
{
	if (mapping->opened || mapping_is_generated(mapping))
		return mapping->binary;
	mapping->opened = true;
	struct binary *binary =
		binaries_open(&all->binaries, process->facts.pid, process->root, &mapping->region);
	if (binary &&
	    elf_address_of_offset(binary->elf, mapping->region.offset,
				  count_twins_below(process, &mapping->region), &mapping->address))
		mapping->binary = binary;
	else
		binary_release(&all->binaries, binary);
	return mapping->binary;
}

static struct mapping mapping_copy(struct processes *all, const struct mapping *mapping)
{
	struct mapping copy = *mapping;
	copy.region.path = xstrdup(mapping->region.path);
	copy.binary = binary_share(&all->binaries, mapping->binary);
	return copy;
}

static void mapping_release(struct processes *all, struct mapping *mapping)
{
	free((char *)mapping->region.path);
	binary_release(&all->binaries, mapping->binary);
}

static struct mapping mapping_part(struct processes *all, const struct mapping *mapping,
				   uint64_t start, uint64_t end)
{
	struct mapping part = mapping_copy(all, mapping);
	part.address += start - part.region.start;
	part.region.offset += start - part.region.start;
	part.region.start = start;
	part.region.end = end;
	return part;
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct mapping *)a)->region.start,
		       ((const struct mapping *)b)->region.start);
}

// Removes a range from the mappings. The parts that remain on either side are appended, out of
// order.
static void cut_out(struct processes *all, struct process *process, uint64_t start, uint64_t end)
{
	for (size_t i = process->mappings.count; i--;) {
		struct mapping old = process->mappings.items[i];
		if (old.region.end <= start || old.region.start >= end)
			continue;
		process->mappings.items[i] = process->mappings.items[--process->mappings.count];
		if (old.region.start < start)
			VEC_PUSH(&process->mappings,
				 mapping_part(all, &old, old.region.start, start));
		if (old.region.end > end)
			VEC_PUSH(&process->mappings, mapping_part(all, &old, end, old.region.end));
		process->outdated |= old.published;
		mapping_release(all, &old);
	}
}

// A runtime makes parts of its code cache executable all the time, and a scan repeats what we know.
static bool is_known(const struct process *process, const struct code_region *region)
{
	if (runtime_walks_range(process->runtime, region->start, region->end))
		return true;
	const struct mapping *known = mappings_find(process, region->start);
	return known && known->region.end == region->end && known->region.inode == region->inode &&
	       (!region->inode ||
		known->region.start - known->region.offset == region->start - region->offset);
}

void mappings_add(struct processes *all, struct process *process, const struct code_region *region)
{
	if (region->start >> 63 || is_known(process, region))
		return;
	struct mapping added = {.region = *region, .id = ++all->serial};
	size_t length = strlen(region->path);
	if (text_ends_with(region->path, " (deleted)"))
		length -= strlen(" (deleted)");
	added.region.path = xstrndup(region->path, length);
	// With -a, few of the mapped files are ever sampled, so a file is opened only at its first
	// sample.
	if (!all->options->target.all)
		mapping_binary(all, process, &added);

	cut_out(all, process, region->start, region->end);
	VEC_PUSH(&process->mappings, added);
	VEC_SORT(&process->mappings, compare_starts);
	process->changed = true;
	process_schedule_update(all, process);
}

void mappings_scan(struct processes *all, struct process *process)
{
	process->scanned_ns = clock_monotonic_ns();
	CLEANUP(process_maps_clear) struct process_maps maps = {0};
	error_discard(process_read_maps(process->facts.pid, &maps));
	VEC_FOREACH(found, &maps.mappings)
		if (found->executable)
			mappings_add(all, process,
				     &(struct code_region){found->start, found->end, found->offset,
							   found->inode, found->path});
}

void mappings_inherit(struct processes *all, struct process *child, const struct process *parent)
{
	VEC_FOREACH(mapping, &parent->mappings)
		VEC_PUSH(&child->mappings, mapping_copy(all, mapping));
}

void mappings_clear(struct processes *all, struct process *process)
{
	VEC_FOREACH(mapping, &process->mappings)
		mapping_release(all, mapping);
	VEC_FREE(&process->mappings);
	if (process->tables)
		bpf_map_delete_elem(all->map_fd, &process->facts.pid);
	free(TAKE(process->tables));
}

static int compare_address(const void *address, const void *mapping)
{
	const struct code_region *region = &((const struct mapping *)mapping)->region;
	return (*(const uint64_t *)address >= region->end) -
	       (*(const uint64_t *)address < region->start);
}

struct mapping *mappings_find(const struct process *process, uint64_t address)
{
	if (!process->mappings.count)
		return NULL;
	return bsearch(&address, process->mappings.items, process->mappings.count,
		       sizeof(struct mapping), compare_address);
}

static size_t count_published(const struct process *process)
{
	size_t count = 0;
	VEC_FOREACH(mapping, &process->mappings)
		count += mapping->published;
	return count;
}

static bool load(struct processes *all, struct process *process, struct mapping *mapping, bool wait)
{
	struct binary *binary = mapping_binary(all, process, mapping);
	// Frame pointers would lead astray in the code of a runtime that will soon be walked.
	bool too_early =
		runtime_is_starting(process->runtime) && !runtime_is_walked(process->runtime);
	mapping->wanted = false;
	if (mapping->published || (mapping_is_generated(mapping) && too_early))
		return false;
	if (binary && !binary_load_table(&all->binaries, binary, wait)) {
		if (wait)
			profile_warn(all->notes,
				     "some stacks are broken, because the unwind table of %s was "
				     "too slow to load",
				     mapping->region.path);
		mapping->wanted = process->awaits_tables = true;
		process_schedule_update(all, process);
		return false;
	}
	if (binary && binary->table_failure)
		profile_warn_of(all->notes, error_wrap(TAKE(binary->table_failure),
						       "%s is unwound by frame pointers only",
						       mapping->region.path));
	if (count_published(process) >= MAX_MAPPINGS)
		VEC_FOREACH(other, &process->mappings)
			other->published = false;
	mapping->published = process->outdated = true;
	return true;
}

bool mappings_load_at(struct processes *all, struct process *process, uint64_t pc)
{
	if (!mappings_find(process, pc) &&
	    clock_monotonic_ns() > process->scanned_ns + RESCAN_PAUSE_NS)
		mappings_scan(all, process);
	struct mapping *mapping = mappings_find(process, pc);
	return mapping && load(all, process, mapping, true);
}

void mappings_want_likely(struct process *process)
{
	uint64_t bytes = 0;
	size_t count = count_published(process);
	// This goes down from the highest address, because the libraries that were loaded first,
	// such as libc, lie highest.
	for (size_t i = process->mappings.count; i-- && count < LIKELY_MAPPINGS;) {
		struct mapping *mapping = &process->mappings.items[i];
		uint64_t size = mapping_is_generated(mapping)
					? 0
					: mapping->region.end - mapping->region.start;
		if (bytes + size > LIKELY_CODE_BYTES)
			continue;
		bytes += size;
		count += !mapping->published;
		mapping->wanted = !mapping->published;
		process->awaits_tables |= mapping->wanted;
	}
}

void mappings_load_wanted(struct processes *all, struct process *process)
{
	process->awaits_tables = false;
	for (size_t i = process->mappings.count; i--;)
		if (process->mappings.items[i].wanted)
			load(all, process, &process->mappings.items[i], false);
}

static struct mapping_entry entry_of(const struct mapping *mapping)
{
	struct mapping_entry entry = {
		.start = mapping->region.start,
		.size = MIN(mapping->region.end - mapping->region.start, UINT32_MAX),
		.table = mapping_is_generated(mapping) ? TABLE_ANONYMOUS : TABLE_MISSING,
		.id = mapping->id,
	};
	if (mapping->binary) {
		entry.address = mapping->address - mapping->binary->table.base;
		entry.table = mapping->binary->table.root;
	}
	return entry;
}

void mappings_publish(struct processes *all, struct process *process)
{
	if (process->tables && !process->outdated)
		return;
	process->outdated = false;
	struct process_tables *tables = process->tables =
		process->tables ?: xmalloc(sizeof(*tables));
	process_tables_reset(tables, ++all->serial);
	tables->image = process->image;
	if (process->runtime)
		tables->runtime = process->runtime->config;
	size_t count = 0;
	VEC_FOREACH(mapping, &process->mappings) {
		mapping->published &= count < MAX_MAPPINGS;
		if (mapping->published)
			tables->mappings[count++] = entry_of(mapping);
	}
	// If the map is full, user space goes on doing this process's walks, which is slower but
	// gives the same stacks.
	bpf_map_update_elem(all->map_fd, &process->facts.pid, tables, BPF_ANY);
}
