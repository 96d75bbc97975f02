#include "capture/setup.h"

#include "base/clock.h"
#include "base/units.h"
#include "capture/contexts.h"
#include "capture/held.h"
#include "capture/kernel/checks.h"
#include "capture/kernel/features.h"
#include "capture/kernel/resume.h"
#include "capture/kernel/symbols.h"
#include "capture/pauses/pauses.h"
#include "capture/requests/hooks.h"

#include <sys/resource.h>
#include <sys/stat.h>

#define RAISED_NICENESS (-15)

static struct error *check_host(const struct capture_options *options, uint32_t *ret_lacks)
{
	struct error *err = kernel_check_privileges() ?: kernel_check_btf();
	if (!err && !options->allow_unsafe_kernel)
		err = kernel_check_safety();
	return err ?: features_find_lacks(ret_lacks);
}

static struct error *check_needs(const struct capture_options *options,
				 const struct trigger_vec *triggers, uint32_t lacks)
{
	struct error *err = triggers_check_needs(triggers, lacks);
	if (!err && options->requests)
		err = features_require(lacks, REQUEST_HOOKS_NEED, "find requests");
	if (!err && options->runtime.context_keys.count)
		err = features_require(lacks, CONTEXTS_NEED, "read --context");
	return err;
}

// Each mapped file, and each event on each CPU, takes a descriptor.
static void raise_descriptor_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

// The capture's work depends only on the number of samples, so a higher priority takes no more CPU
// time from the targets. The niceness stays as it is if the user has chosen it, or without
// CAP_SYS_NICE.
static void raise_priority(void)
{
	if (getpriority(PRIO_PROCESS, 0) == 0)
		setpriority(PRIO_PROCESS, 0, RAISED_NICENESS);
}

// /proc shows the pids of the namespace that mounted it, and that has to be Smolder's own
// namespace.
static struct error *find_pid_namespace(uint32_t *ret)
{
	char link[16] = "";
	struct stat status;
	if (readlink("/proc/self", link, sizeof(link) - 1) < 0 ||
	    strtol(link, NULL, 10) != getpid() || stat("/proc/self/ns/pid", &status) != 0)
		return error_hint(
			error_create("/proc belongs to another pid namespace than Smolder's"),
			"mount a fresh /proc, as `unshare --mount-proc` does");
	*ret = status.st_ino;
	return NULL;
}

// Naming the holders of locks takes a third scheduler hook, so recordings that do not need them
// leave it out.
static enum waker_scope choose_wakers(const struct capture_options *options,
				      const struct trigger_vec *triggers)
{
	if (options->wakers)
		return WAKERS_ALL;
	if (triggers_find_with(triggers, TRAIT_NAMES_LOCK))
		return WAKERS_IN_PROCESS;
	return options->requests ? WAKERS_IN_REQUESTS : WAKERS_NONE;
}

static struct error *choose_programs(const struct capture_options *options,
				     struct trigger_vec *triggers, struct programs *programs)
{
	struct settings *settings = &programs->rodata->settings;
	*settings = (struct settings){
		.cpus = sysconf(_SC_NPROCESSORS_ONLN),
		.max_depth = options->max_depth,
		.follow_all = options->target.all,
		.running_event = MAX_EVENTS,
		.wakers = choose_wakers(options, triggers),
		.context_parts = options->runtime.context_keys.count ? CONTEXT_WANTS_KEYS : 0,
		.finds_leaks = options->leak,
		.lacks = settings->lacks,
		.awaited_pid = options->target.awaits_exec ? options->target.pids.items[0] : 0,
	};
	struct error *err = find_pid_namespace(&settings->pid_namespace);
	VEC_FOREACH(trigger, triggers)
		if (trigger->source->choose)
			err = err ?: trigger->source->choose(trigger, triggers, programs);
	if (err)
		return err;

	if (programs_record_waits(programs)) {
		const struct capture_policy *policy = options->policy;
		settings->spares_idle_waits = !policy->counts_idle_waits;
		settings->time_all = !policy->times_only_runtimes;
		resume_choose(programs, policy->prefers_self_interrupt);
	}
	if (options->requests)
		request_hooks_choose(programs);
	kernel_symbols_choose(programs);
	held_choose(programs, triggers);
	pauses_choose(programs, options->pauses);
	bpf_program__set_autoload(programs->progs.adopt, true);
	bpf_program__set_autoload(programs->progs.on_fork, true);
	bpf_program__set_autoload(programs->progs.on_exec, true);
	bpf_program__set_autoload(programs->progs.on_exit, true);
	bpf_program__set_autoload(programs->progs.on_cgroup_move, options->target.cgroup != NULL);
	return NULL;
}

// The size is a power of two. SMOLDER_RING_SIZE overrides it.
static struct error *choose_ring_size(const struct capture_options *options,
				      const struct trigger_vec *triggers, uint64_t *ret)
{
	uint64_t per_cpu = options->policy->ring_bytes_per_cpu;
	uint64_t wanted = MAX(sysconf(_SC_NPROCESSORS_ONLN) * per_cpu, 1 << 20);
	// BPF sends copies of a starting program's stacks until its unwind tables are loaded.
	wanted = options->target.awaits_exec ? 8 << 20 : MIN(wanted, 4 << 20);
	// Each request takes about 400 bytes.
	if (options->requests)
		wanted = MAX(wanted, 4 << 20);
	// A probe can send a hundred thousand samples a second.
	VEC_FOREACH(trigger, triggers)
		if ((trigger->event.unit == UNIT_EVENTS && trigger->event.period == 1) ||
		    trigger->source == &native_memory_source)
			wanted = 16 << 20;
	const char *asked = getenv("SMOLDER_RING_SIZE");
	struct error *err = asked ? size_parse(asked, &wanted) : NULL;
	for (*ret = sysconf(_SC_PAGESIZE); *ret < MIN(wanted, 1 << 30);)
		*ret *= 2;
	return err ? error_wrap(err, "bad SMOLDER_RING_SIZE") : NULL;
}

struct error *setup_programs(const struct capture_options *options, struct trigger_vec *triggers,
			     struct programs **ret)
{
	raise_descriptor_limit();
	if (options->policy->raises_priority)
		raise_priority();
	uint64_t ring_bytes = 0;
	uint32_t lacks = 0;
	struct error *err = check_host(options, &lacks) ?: check_needs(options, triggers, lacks);
	err = err ?: programs_open(lacks, ret);
	err = err ?: choose_programs(options, triggers, *ret);
	err = err ?: choose_ring_size(options, triggers, &ring_bytes);
	return err ?: programs_load(*ret, ring_bytes);
}
