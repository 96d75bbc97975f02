#include "capture/kernel/features.h"

#include "base/alloc.h"
#include "base/text.h"
#include "capture/kernel/checks.h"
#include "runtime/messages.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#define SET(reg, value) \
	((struct bpf_insn){BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = (reg), .imm = (value)})
#define EXIT ((struct bpf_insn){BPF_JMP | BPF_EXIT})
// What the kernel answers when its JIT compiler does not know an instruction.
#define ENOTSUPP 524

// A refusal for any other reason, such as missing privileges, shows with its cause when the real
// programs load.
static bool accepts(const struct bpf_insn *code, size_t length,
		    const struct bpf_prog_load_opts *options)
{
	CLEANUP(close)
	int fd = bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, NULL, "GPL", code, length, options);
	return fd != -EINVAL && fd != -ENOTSUPP;
}

static bool has_helper(enum bpf_func_id helper)
{
	return libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, helper, NULL) != 0;
}

static bool has_current_task(void)
{
	return has_helper(BPF_FUNC_get_current_task_btf);
}

static bool has_atomics(void)
{
	const struct bpf_insn code[] = {
		SET(BPF_REG_0, 0),
		{BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_0, -8},
		{BPF_STX | BPF_ATOMIC | BPF_DW, BPF_REG_10, BPF_REG_0, -8, BPF_XCHG},
		EXIT,
	};
	return accepts(code, ARRAY_SIZE(code), NULL);
}

// The program is `int entry(void) { return callee(0); }`, with `int callee(int *argument)`.
static bool has_pointer_arguments(void)
{
	struct btf *types = btf__new_empty();
	if (!types)
		return true;
	int integer = btf__add_int(types, "int", sizeof(int), BTF_INT_SIGNED);
	int pointer = btf__add_ptr(types, integer);
	int entry =
		btf__add_func(types, "entry", BTF_FUNC_GLOBAL, btf__add_func_proto(types, integer));
	int prototype = btf__add_func_proto(types, integer);
	btf__add_func_param(types, "argument", pointer);
	int callee = btf__add_func(types, "callee", BTF_FUNC_GLOBAL, prototype);
	uint32_t size = 0;
	const void *bytes = btf__raw_data(types, &size);
	CLEANUP(close) int types_fd = bpf_btf_load(bytes, size, NULL);
	btf__free(types);

	const struct bpf_insn code[] = {
		SET(BPF_REG_1, 0),
		{BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_CALL, .imm = 1},
		EXIT,
		SET(BPF_REG_0, 0),
		EXIT,
	};
	const struct bpf_func_info functions[] = {{0, entry}, {3, callee}};
	LIBBPF_OPTS(bpf_prog_load_opts, options, .prog_btf_fd = types_fd, .func_info = functions,
		    .func_info_cnt = ARRAY_SIZE(functions),
		    .func_info_rec_size = sizeof(*functions));
	return types_fd < 0 || accepts(code, ARRAY_SIZE(code), &options);
}

static bool has_task_storage(void)
{
	return has_helper(BPF_FUNC_task_storage_get);
}

static bool has_snprintf(void)
{
	return has_helper(BPF_FUNC_snprintf);
}

static bool has_task_registers(void)
{
	return has_helper(BPF_FUNC_task_pt_regs);
}

static bool has_cookies(void)
{
	return has_helper(BPF_FUNC_get_attach_cookie);
}

static bool has_loop(void)
{
	return has_helper(BPF_FUNC_loop);
}

// Only a perf program may be tried: an old kernel accepts the others, with a warning in its log.
static bool has_sparse_maps(void)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_NO_PREALLOC);
	CLEANUP(close) int map_fd = bpf_map_create(BPF_MAP_TYPE_HASH, NULL, 4, 4, 1, &options);
	const struct bpf_insn code[] = {
		{BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, .imm = map_fd},
		{0},
		SET(BPF_REG_0, 0),
		EXIT,
	};
	return map_fd < 0 || accepts(code, ARRAY_SIZE(code), NULL);
}

#ifdef __aarch64__
#define ATOMICS_SINCE "5.18"
#else
#define ATOMICS_SINCE "5.12"
#endif

const struct feature kernel_features[] = {
	{FEATURE_CURRENT_TASK, "current_task", "this kernel lacks bpf_get_current_task_btf", "5.11",
	 "each read of a task needs a helper call, which slows the scheduler's hooks",
	 has_current_task},
	{FEATURE_POINTER_ARGUMENTS, "pointer_arguments",
	 "this kernel lacks pointer arguments in global BPF functions", "5.12",
	 "the programs load more slowly; there are no requests, trace ids or --context",
	 has_pointer_arguments},
	{FEATURE_ATOMICS, "atomics", "this kernel lacks atomic exchanges in BPF", ATOMICS_SINCE,
	 "Smolder's own locks use atomic additions; the event nativemem is unavailable",
	 has_atomics},
	{FEATURE_TASK_STORAGE, "task_storage", "this kernel lacks task storage for tracing", "5.13",
	 "threads are in a hash map of 32,768, which takes 10 MB", has_task_storage},
	{FEATURE_SNPRINTF, "snprintf", "this kernel lacks bpf_snprintf", "5.13",
	 "kernel frames are named from /proc/kallsyms, which slows the start", has_snprintf},
	{FEATURE_TASK_REGISTERS, "task_registers", "this kernel lacks bpf_task_pt_regs", "5.15",
	 "each read of a register needs a helper call", has_task_registers},
	{FEATURE_COOKIES, "cookies", "this kernel lacks attach cookies", "5.15",
	 "each event passes through one more small program", has_cookies},
	{FEATURE_LOOP, "loop", "this kernel lacks bpf_loop", "5.17",
	 "walks use nested loops, and load more slowly; the event live is unavailable", has_loop},
	{FEATURE_SPARSE_MAPS, "sparse_maps", "this kernel lacks hash maps that grow on demand",
	 "6.1", "the unwind tables take 34 MB from the start, and cannot grow past that",
	 has_sparse_maps},
};

const size_t kernel_feature_count = ARRAY_SIZE(kernel_features);

static struct error *parse_forced(const char *names, uint32_t *lacks)
{
	CLEANUP(free) char *list = xstrdup(names);
	for (char *rest = list, *name; (name = strsep(&rest, ","));) {
		uint32_t bits = 0;
		for (size_t i = 0; i < kernel_feature_count; i++)
			if (text_equals(name, "all") || text_equals(name, kernel_features[i].name))
				bits |= kernel_features[i].bit;
		if (!bits && *name)
			return error_hint(
				error_create("SMOLDER_KERNEL_LACKS names no feature '%s'", name),
				"give `all`, or some of current_task, pointer_arguments, atomics, "
				"task_storage, snprintf, task_registers, cookies, loop and "
				"sparse_maps");
		*lacks |= bits;
	}
	return NULL;
}

struct error *features_find_lacks(uint32_t *ret)
{
	uint32_t lacks = 0;
	// A kernel with the two newest features has all the others, so it needs no further probes.
	if (!has_sparse_maps() || !has_loop()) {
		if (!has_helper(BPF_FUNC_ringbuf_output) || !has_helper(BPF_FUNC_get_task_stack))
			return error_hint(
				error_create(
					"this kernel lacks BPF's ring buffer or task iterators"),
				"boot Linux 5.10 or later. Until then, " HINT_WITHOUT_BPF);
		for (size_t i = 0; i < kernel_feature_count; i++)
			lacks |= kernel_features[i].is_present() ? 0 : kernel_features[i].bit;
	}
	struct error *err = parse_forced(getenv("SMOLDER_KERNEL_LACKS") ?: "", &lacks);
	// The helpers of these two features take only a task whose type the verifier knows.
	if (lacks & FEATURE_CURRENT_TASK)
		lacks |= FEATURE_TASK_STORAGE | FEATURE_TASK_REGISTERS;
	*ret = lacks;
	return err;
}

const struct feature *features_newest(uint32_t bits)
{
	for (size_t i = kernel_feature_count; i-- > 0;)
		if (bits & kernel_features[i].bit)
			return &kernel_features[i];
	return NULL;
}

struct error *features_require(uint32_t lacks, uint32_t needs, const char *what)
{
	const struct feature *missing = features_newest(lacks & needs);
	if (!missing)
		return NULL;
	return error_hint(error_create("cannot %s: %s", what, missing->absence),
			  "boot Linux %s or later; `smolder doctor` shows what this kernel lacks",
			  missing->since);
}

// At the limit of locked memory not even a probe loads, so this looks for the name of a helper from
// the same release.
bool features_maps_lock_memory(void)
{
	return !kernel_has_type("BPF_FUNC_ktime_get_coarse_ns");
}
