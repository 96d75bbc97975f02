// Loads every BPF program that this kernel can have, with every option on, and prints how many
// instructions the verifier went through for each. It fails if a program is refused or comes close
// to the limit.

#include "base/text.h"
#include "capture/kernel/checks.h"
#include "capture/kernel/features.h"
#include "capture/kernel/programs.h"
#include "capture/requests/hooks.h"

#include <string.h>

#define VERIFIER_LIMIT 1000000
#define MAX_PERCENT 80
#define MAX_PROGRAMS 64
#define LOG_STATISTICS 4

// The programs that Smolder does not load on a kernel without these features.
static const struct {
	const char *pattern;
	uint32_t needs;
} needs[] = {
	{"name_kernel_address", FEATURE_SNPRINTF},
	{"on_live", FEATURE_LOOP | FEATURE_ATOMICS | FEATURE_POINTER_ARGUMENTS},
	{"on_native_memory", FEATURE_ATOMICS},
	{"on_socket_*", REQUEST_HOOKS_NEED},
	{"on_system_call_exit", REQUEST_HOOKS_NEED},
};

// Returns why the program is of no use on this kernel, or NULL.
static const char *obstacle_of(const struct bpf_program *program, uint32_t lacks)
{
	for (size_t i = 0; i < ARRAY_SIZE(needs); i++)
		if (text_matches(bpf_program__name(program), needs[i].pattern) &&
		    lacks & needs[i].needs)
			return features_newest(lacks & needs[i].needs)->absence;
	char type[128];
	const char *section = bpf_program__section_name(program);
	if (!text_starts_with(section, "tp_btf/"))
		return NULL;
	snprintf(type, sizeof(type), "btf_trace_%s", section + strlen("tp_btf/"));
	return kernel_has_type(type) ? NULL : "this kernel lacks its tracepoint";
}

static void turn_everything_on(struct settings *settings)
{
	uint32_t lacks = settings->lacks;
	memset(settings, 0xff, sizeof(*settings));
	settings->lacks = lacks;
	settings->cpus = 1;
	settings->max_depth = MAX_DEPTH;
	settings->wakers = WAKERS_ALL;
	settings->running_event = 0;
	settings->follow_all = false;
	settings->wait_interval_ns = 1000000;
}

// Returns whether the program is far enough below the limit.
static bool print_count(const char *name, const char *log)
{
	const char *line = strstr(log, "processed ");
	unsigned count;
	if (!line || sscanf(line, "processed %u insns", &count) != 1) {
		printf("%-22s has no count\n", name);
		return false;
	}
	double percent = 100.0 * count / VERIFIER_LIMIT;
	printf("%-22s %7u instructions, %4.1f%% of the limit%s\n", name, count, percent,
	       percent > MAX_PERCENT ? ", which is too much" : "");
	return percent <= MAX_PERCENT;
}

int main(void)
{
	static char logs[MAX_PROGRAMS][4096];
	uint32_t lacks = 0;
	CLEANUP(programs__destroy) struct programs *programs = NULL;
	CLEANUP(error_destroy)
	struct error *err = features_find_lacks(&lacks) ?: programs_open(lacks, &programs);
	if (err) {
		error_print(err, "error", stdout);
		return 1;
	}
	turn_everything_on(&programs->rodata->settings);
	size_t count = 0;
	struct bpf_program *program;
	bpf_object__for_each_program(program, programs->obj) {
		bpf_program__set_autoload(program, !obstacle_of(program, lacks));
		bpf_program__set_log_level(program, LOG_STATISTICS);
		bpf_program__set_log_buf(program, logs[count++ % MAX_PROGRAMS], sizeof(*logs));
	}
	err = programs_load(programs, 1 << 20);

	bool has_room = true;
	const char *last_log = "";
	count = 0;
	bpf_object__for_each_program(program, programs->obj) {
		const char *name = bpf_program__name(program), *log = logs[count++ % MAX_PROGRAMS];
		last_log = *log ? log : last_log;
		if (bpf_program__autoload(program))
			has_room &= print_count(name, log);
		else
			printf("%-22s is not loaded: %s\n", name,
			       obstacle_of(program, lacks) ?: "this kernel has no need of it");
	}
	if (err) {
		printf("The verifier's last words:\n%s", last_log);
		error_print(err, "error", stdout);
	}
	return err || !has_room;
}
