#include "capture/events/uprobes.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/procfs.h"
#include "base/text.h"
#include "capture/process/binary_load.h"
#include "capture/process/mappings.h"
#include "proc/process.h"
#include "symbolizer/elf/image.h"
#include "symbolizer/root.h"

#include <sys/stat.h>

// A process keeps its uprobes through an exec, so this record is separate from `struct process`.
struct probed_process {
	pid_t pid;
	uint64_t start_ticks;
	struct map done; // the keys of files, and hashes of those with an offset
	VEC(struct bpf_link *) links;
};

struct uprobes {
	VEC(struct probed_process) processes;
	bool placed;
};

struct visit {
	struct trigger *trigger;
	const struct uprobe_plan *plan;
	struct processes *all;
	struct process *process;
	struct probed_process *record;
};

const char *probe_obstacle(const char *kind)
{
	CLEANUP(free) char *path = xasprintf("/sys/bus/event_source/devices/%s/type", kind);
	if (access(path, F_OK) == 0)
		return NULL;
	return text_equals(kind, "kprobe") ? "this kernel has no kprobes (CONFIG_KPROBE_EVENTS)"
					   : "this kernel has no uprobes (CONFIG_UPROBE_EVENTS)";
}

struct error *probe_choose(const struct trigger *trigger, const char *kind,
			   struct bpf_program *program)
{
	if (trigger->event.period > UINT32_MAX)
		return error_usage("the interval of '%s' must be below 4G", trigger->event.name);
	const char *obstacle = kind ? probe_obstacle(kind) : NULL;
	if (obstacle)
		return error_hint(
			error_create("cannot record '%s': %s", trigger->event.name, obstacle),
			"`smolder list` shows the events that work here");
	bpf_program__set_autoload(program, true);
	return NULL;
}

uint64_t probe_cookie_bits(const struct trigger *trigger, union probe_cookie cookie)
{
	cookie.event = trigger->index;
	cookie.may_widen = !trigger->has_interval;
	cookie.interval = trigger->event.period;
	return cookie.bits;
}

static void forget_process(struct probed_process *record)
{
	VEC_FOREACH(link, &record->links)
		bpf_link__destroy(*link);
	VEC_FREE(&record->links);
	map_clear(&record->done);
}

// Detaching takes the kernel tens of milliseconds, so each new process clears the record of only
// one ended process.
static struct probed_process *find_record(struct uprobes *uprobes, const struct processes *all,
					  const struct process_status *facts)
{
	struct probed_process *spare = NULL;
	VEC_FOREACH(record, &uprobes->processes) {
		if (record->pid == facts->pid && record->start_ticks == facts->start_ticks)
			return record;
		if (record->pid == facts->pid || !processes_find(all, record->pid))
			spare = record;
	}
	if (spare) {
		forget_process(spare);
	} else {
		VEC_PUSH(&uprobes->processes, {0});
		spare = &uprobes->processes.items[uprobes->processes.count - 1];
	}
	*spare = (struct probed_process){facts->pid, facts->start_ticks};
	return spare;
}

static struct error *attach_site(struct visit *visit, const struct binary *binary,
				 const struct probe_site *site)
{
	// A breakpoint in data would change the data.
	const struct elf_image *image = elf_image_of(binary->elf);
	const struct segment *segment = image_segment_at(image, site->address);
	uint64_t offset = 0, semaphore = 0;
	if (!segment || !segment->executable ||
	    !elf_offset_of_address(binary->elf, site->address, &offset) ||
	    (site->semaphore && !elf_offset_of_address(binary->elf, site->semaphore, &semaphore)))
		return error_create("its address holds no code");
	union map_value *done =
		map_insert(&visit->record->done, hash_seeded(&offset, sizeof(offset), binary->key));
	if (done->number++)
		return NULL;

	struct bpf_program *program = visit->plan->program;
	uint64_t cookie = probe_cookie_bits(visit->trigger, site->cookie);
	struct error *err = relays_substitute(&visit->trigger->relays, visit->plan->programs,
					      &program, &cookie);
	if (err)
		return err;
	CLEANUP(free) char *path = xasprintf("/proc/self/fd/%d", image->fd);
	LIBBPF_OPTS(bpf_uprobe_opts, options, .ref_ctr_offset = semaphore, .bpf_cookie = cookie);
	struct bpf_link *link = bpf_program__attach_uprobe_opts(
		program, procfs_living_id(visit->process->facts.pid), path, offset, &options);
	if (!link && errno == EACCES)
		return error_hint(error_errno(errno, "the kernel refused the uprobe"),
				  "run it with sudo: breakpoints need CAP_SYS_ADMIN");
	if (!link)
		return errno == ESRCH ? NULL : error_errno(errno, "the kernel refused the uprobe");
	VEC_PUSH(&visit->record->links, link);
	((struct uprobes *)visit->trigger->state)->placed = true;
	return NULL;
}

static struct error *probe_file(struct visit *visit, struct binary *binary, const char *path,
				uint64_t bias)
{
	if (map_find(&visit->record->done, binary->key))
		return NULL;
	const struct process *process = visit->process;
	struct probed_file file = {
		process->facts.pid, process->runtime, process->forked, binary->elf, path, bias,
		visit->all->notes};
	CLEANUP(vec_free) struct probe_site_vec sites = {0};
	bool incomplete = false;
	struct error *err = visit->plan->find(visit->trigger, &file, &sites, &incomplete);
	// A debuginfod server may have the symbols that this machine lacks.
	if (!sites.count && elf_missed_download(binary->elf) && !binary_has_final_symbols(binary)) {
		error_destroy(TAKE(err));
		if (binary_load_symbols(&visit->all->binaries, binary))
			return probe_file(visit, binary, path, bias);
		incomplete = true;
	}
	VEC_FOREACH(site, &sites)
		err = err ?: attach_site(visit, binary, site);
	if (incomplete && !err) {
		visit->process->changed = true;
		process_schedule_update(visit->all, visit->process);
	} else {
		map_insert(&visit->record->done, binary->key);
	}
	return err ? error_wrap(err, "in %s", path) : NULL;
}

// The kernel sets the breakpoints as the file is mapped, so not even the first call is missed.
static struct error *probe_by_path(struct visit *visit, const char *given)
{
	struct root *root = visit->process->root;
	CLEANUP(free) char *path = given[0] == '/' ? xstrdup(given) : realpath(given, NULL);
	CLEANUP(close) int fd = -1;
	struct stat status;
	if (!root || !path || error_discard(root_open_file(root->fd, path, &fd)) ||
	    fstat(fd, &status) < 0)
		return NULL;
	struct code_region region = {.inode = status.st_ino, .path = path};
	struct binary *binary =
		binaries_open(&visit->all->binaries, visit->process->facts.pid, root, &region);
	struct error *err = binary ? probe_file(visit, binary, path, 0) : NULL;
	binary_release(&visit->all->binaries, binary);
	return err;
}

static bool starts_with_word(const char *name, const char *word)
{
	return text_starts_with(name, word) && strchr(".-", name[strlen(word)]);
}

static bool is_library(const char *path, const char *library)
{
	const char *name = text_basename(path);
	return !library || text_equals(path, library) || starts_with_word(name, library) ||
	       (text_starts_with(name, "lib") && starts_with_word(name + strlen("lib"), library));
}

struct error *uprobes_visit(struct trigger *trigger, const struct uprobe_plan *plan,
			    struct processes *all, struct process *process)
{
	trigger->state = trigger->state ?: xcalloc(1, sizeof(struct uprobes));
	struct process_status facts;
	if (process->ended_ns || error_discard(process_read(process->facts.pid, &facts)))
		return NULL;
	struct visit visit = {trigger, plan, all, process,
			      find_record(trigger->state, all, &facts)};
	struct error *err = NULL;
	VEC_FOREACH(mapping, &process->mappings) {
		const struct code_region *region = &mapping->region;
		if (err || region->path[0] != '/' || !is_library(region->path, plan->library))
			continue;
		struct binary *binary = mapping_binary(all, process, mapping);
		if (binary)
			err = probe_file(&visit, binary, region->path,
					 region->start - mapping->address);
	}
	if (!err && plan->library && strchr(plan->library, '/'))
		err = probe_by_path(&visit, plan->library);
	return err;
}

void uprobes_release(struct trigger *trigger)
{
	struct uprobes *uprobes = trigger->state;
	if (!uprobes)
		return;
	VEC_FOREACH(record, &uprobes->processes)
		forget_process(record);
	VEC_FREE(&uprobes->processes);
}

bool uprobes_placed(const struct trigger *trigger)
{
	const struct uprobes *uprobes = trigger->state;
	return uprobes && uprobes->placed;
}
