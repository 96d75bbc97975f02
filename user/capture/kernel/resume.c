#include "capture/kernel/resume.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/kernel/checks.h"
#include "capture/kernel/perf_event.h"
#include "symbolizer/kallsyms.h"

#include <sys/utsname.h>

struct resume {
	struct programs *programs;
	VEC(void *) interrupt_buffers; // by CPU
};

// Only x86 has the tracepoint. Xen delivers the interrupt past it, and a real-time kernel leaves
// the interrupt's work to a thread, and raises no further interrupt until that thread has run.
static bool can_self_interrupt(void)
{
	struct utsname system = {0};
	uname(&system);
	CLEANUP(free) char *hypervisor = file_try_read("/sys/hypervisor/type");
	return !strstr(system.version, "PREEMPT_RT") &&
	       !(hypervisor && text_starts_with(hypervisor, "xen")) &&
	       kernel_has_type("btf_trace_irq_work_entry");
}

void resume_choose(struct programs *programs, bool walks_are_few)
{
	bool interrupts = walks_are_few && can_self_interrupt();
	programs->rodata->settings.uses_self_interrupt = interrupts;
	if (interrupts)
		bpf_program__set_autoload(programs->progs.on_self_interrupt, true);
	else if (kernel_has_type("btf_trace_sched_exit_tp"))
		bpf_program__set_autoload(programs->progs.on_resume, true);
	else
		bpf_program__set_autoload(programs->progs.on_resume_kprobe, true);
}

struct error *resume_renew(struct resume *resume, int cpu)
{
	struct programs *programs = resume->programs;
	if (!programs->links.on_self_interrupt)
		return NULL;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_type = PERF_SAMPLE_RAW,
		.sample_period = 1,
		.wakeup_events = 1,
	};
	CLEANUP(close) int fd = perf_event_open_one(&attr, -1, cpu);
	if (fd < 0)
		return errno == ENODEV ? NULL : perf_event_explain(errno);
	VEC_EXTEND(&resume->interrupt_buffers, cpu + 1);
	void **buffer = &resume->interrupt_buffers.items[cpu];
	perf_event_unmap_unread(*buffer);
	*buffer = perf_event_map_unread(fd);
	if (!*buffer)
		return perf_event_explain_mapping(errno);
	if (bpf_map__update_elem(programs->maps.interrupt_buffers, &cpu, sizeof(cpu), &fd,
				 sizeof(fd), 0))
		return error_errno(errno, "cannot hand a perf buffer to BPF");
	return NULL;
}

static struct error *attach_kprobe(struct programs *programs)
{
	CLEANUP(kallsyms_destroy) struct kallsyms *symbols = NULL;
	const char *function = NULL;
	if (!error_discard(kallsyms_load("/proc/kallsyms", &symbols)))
		function = kallsyms_complete(symbols, "finish_task_switch");
	// With kptr_restrict there are no symbols to ask, so try what compilers make of the name.
	const char *candidates[] = {function, "finish_task_switch.isra.0", "finish_task_switch"};
	for (size_t i = !function; i < ARRAY_SIZE(candidates); i++) {
		programs->links.on_resume_kprobe = bpf_program__attach_kprobe(
			programs->progs.on_resume_kprobe, false, candidates[i]);
		if (programs->links.on_resume_kprobe)
			return NULL;
	}
	return error_hint(error_errno(errno,
				      "this kernel has neither sched_exit_tp nor a kprobe on "
				      "finish_task_switch"),
			  "boot a kernel with CONFIG_KPROBE_EVENTS; `-e cpu` works without it");
}

struct error *resume_create(struct programs *programs, struct resume **ret)
{
	CLEANUP(resume_destroy) struct resume *resume = xcalloc(1, sizeof(*resume));
	resume->programs = programs;
	struct error *err = NULL;
	if (programs->links.on_self_interrupt)
		for (int cpu = 0; !err && cpu < libbpf_num_possible_cpus(); cpu++)
			err = resume_renew(resume, cpu);
	else if (!programs->links.on_resume)
		err = attach_kprobe(programs);
	if (err)
		return error_wrap(err, "cannot record waits");
	*ret = TAKE(resume);
	return NULL;
}

void resume_destroy(struct resume *resume)
{
	if (!resume)
		return;
	VEC_FOREACH(buffer, &resume->interrupt_buffers)
		perf_event_unmap_unread(*buffer);
	VEC_FREE(&resume->interrupt_buffers);
	free(resume);
}
