#include "capture/kernel/programs.h"

#include "base/alloc.h"
#include "base/file.h"
#include "bpf/abi/scratch.h"
#include "capture/kernel/compat.h"
#include "capture/kernel/features.h"
#include "runtime/messages.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/resource.h>

static int print_debug(UNUSED enum libbpf_print_level level, const char *format, va_list arguments)
{
	return vfprintf(stderr, format, arguments);
}

struct error *programs_open(uint32_t lacks, struct programs **ret)
{
	const int verifier_steps = 1, verifier_statistics = 4;
	const char *logs = getenv("SMOLDER_BPF_LOG");
	int level = verifier_statistics | (logs && strcmp(logs, "2") == 0 ? verifier_steps : 0);
	libbpf_set_print(logs ? print_debug : NULL);
	LIBBPF_OPTS(bpf_object_open_opts, options, .kernel_log_level = logs ? level : 0);
	struct programs *programs = compat_open(lacks, &options);
	if (!programs)
		return error_errno(errno, "cannot open the BPF programs");
	struct bpf_program *program;
	bpf_object__for_each_program(program, programs->obj)
		bpf_program__set_autoload(program, false);
	programs->rodata->settings.lacks = lacks;
	*ret = programs;
	return NULL;
}

static struct error *explain_refusal(int errnum)
{
	struct error *err = error_errno(errnum, "the kernel refused the BPF programs");
	CLEANUP(free) char *lockdown = file_try_read("/sys/kernel/security/lockdown");
	if (lockdown && strstr(lockdown, "[confidentiality]"))
		return error_hint(err,
				  "lockdown=confidentiality forbids BPF to read the kernel; boot "
				  "with lockdown=integrity, or " HINT_WITHOUT_BPF_BRIEFLY);
	// libbpf has tried to lift the limit.
	struct rlimit locked;
	if (errnum == EPERM && getrlimit(RLIMIT_MEMLOCK, &locked) == 0 &&
	    locked.rlim_cur != RLIM_INFINITY && features_maps_lock_memory())
		return error_hint(err, "before Linux 5.11, BPF's maps count as locked memory: set "
				       "`ulimit -l unlimited`, or grant CAP_SYS_RESOURCE");
	if (errnum == EPERM)
		return error_hint(err, "a container must be privileged and in the host's user "
				       "namespace; " HINT_WITHOUT_BPF);
	return error_hint(err, "set SMOLDER_BPF_LOG=1 to see the verifier's reason, and report it");
}

struct error *programs_load(struct programs *programs, size_t ring_bytes)
{
	struct settings *settings = &programs->rodata->settings;
	settings->ring_bytes = ring_bytes;
	bpf_map__set_max_entries(programs->maps.messages, ring_bytes);
	bpf_map__set_max_entries(programs->maps.scratches, (settings->cpus + 1) * SCRATCH_PER_CPU);
	bpf_map__set_value_size(programs->maps.scratches, SCRATCH_BYTES(settings->max_depth));
	compat_adapt(programs);
	int status = programs__load(programs);
	return status ? explain_refusal(-status) : NULL;
}

struct error *programs_attach(struct programs *programs)
{
	struct error *err = compat_attach(programs);
	if (err)
		return err;
	int status = programs__attach(programs);
	return status ? explain_refusal(-status) : NULL;
}

struct error *programs_iterate(struct bpf_link *iterator, struct byte_vec *output)
{
	output->count = 0;
	CLEANUP(close) int fd = bpf_iter_create(bpf_link__fd(iterator));
	if (fd < 0)
		return error_errno(errno, "cannot list the threads");
	for (;;) {
		VEC_RESERVE(output, 32768);
		ssize_t got =
			read(fd, output->items + output->count, output->capacity - output->count);
		if (got == 0)
			return NULL;
		if (got > 0)
			output->count += got;
		else if (errno != EAGAIN && errno != EINTR)
			return error_errno(errno, "cannot list the threads");
	}
}

// Before Linux 6.4 the kernel reports what a hash map could hold, so count what it does hold.
static uint64_t sparse_map_bytes(const struct bpf_map *map)
{
	const uint64_t bucket_bytes = 16, entry_bytes = 64;
	uint64_t entries = 0;
	uint32_t key;
	for (void *last = NULL; !bpf_map_get_next_key(bpf_map__fd(map), last, &key); last = &key)
		entries++;
	return bpf_map__max_entries(map) * bucket_bytes +
	       entries * (bpf_map__value_size(map) + entry_bytes);
}

static uint64_t map_bytes(const struct bpf_map *map)
{
	if (bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF)
		return bpf_map__max_entries(map);
	if (bpf_map__type(map) == BPF_MAP_TYPE_HASH && bpf_map__map_flags(map) & BPF_F_NO_PREALLOC)
		return sparse_map_bytes(map);
	return (uint64_t)bpf_map__max_entries(map) * bpf_map__value_size(map);
}

// Returns all zeros for a program that is not loaded, and zeros in the fields that this kernel does
// not have.
static struct bpf_prog_info program_info(const struct bpf_program *program)
{
	struct bpf_prog_info info = {0};
	uint32_t size = sizeof(info);
	int fd = bpf_program__fd(program);
	if (fd >= 0)
		bpf_obj_get_info_by_fd(fd, &info, &size);
	return info;
}

uint64_t program_run_ns(const struct bpf_program *program)
{
	return program_info(program).run_time_ns;
}

struct capture_cost programs_cost(const struct programs *programs)
{
	struct capture_cost cost = {0};
	struct bpf_map *map;
	bpf_object__for_each_map(map, programs->obj)
		cost.map_bytes += map_bytes(map);
	struct bpf_program *program;
	bpf_object__for_each_program(program, programs->obj) {
		struct bpf_prog_info info = program_info(program);
		cost.run_ns += info.run_time_ns;
		cost.runs += info.run_cnt;
	}
	return cost;
}

uint64_t programs_count_skipped(const struct programs *programs)
{
	uint64_t skipped = 0;
	struct bpf_program *program;
	bpf_object__for_each_program(program, programs->obj)
		skipped += program_info(program).recursion_misses;
	return skipped;
}
