// Records the events that set breakpoints in a runtime's library, at the places that
// runtime/probe.h gives.

#include "capture/events/uprobes.h"

#include <bpf/bpf.h>

static const struct runtime_probe *probe_of(const struct trigger *trigger)
{
	return runtime_probe_for(trigger->descriptor->id);
}

static struct bpf_program *program_of(const struct trigger *trigger, struct programs *programs)
{
	return bpf_object__find_program_by_name(programs->obj, probe_of(trigger)->program);
}

static struct error *choose(struct trigger *trigger, UNUSED const struct trigger_vec *all,
			    struct programs *programs)
{
	return probe_choose(trigger, "uprobe", program_of(trigger, programs));
}

static struct error *find(const struct trigger *trigger, const struct probed_file *file,
			  struct probe_site_vec *sites, bool *incomplete)
{
	const struct runtime_probe *probe = probe_of(trigger);
	struct error *err = probe->find(file, sites, incomplete);
	if (!probe->map || *incomplete)
		return err;
	CLEANUP(free) void *value = NULL;
	err = err ?: probe->describe(file, &value);
	if (!err && bpf_map_update_elem(trigger->config_fd, &file->pid, value, BPF_ANY))
		err = error_errno(errno, "cannot describe pid %d to BPF", file->pid);
	return err;
}

static struct error *attach(struct trigger *trigger, struct programs *programs)
{
	const char *map = probe_of(trigger)->map;
	trigger->config_fd = map ? bpf_object__find_map_fd_by_name(programs->obj, map) : -1;
	return NULL;
}

static struct error *visit(struct trigger *trigger, struct programs *programs,
			   struct processes *all, struct process *process)
{
	struct uprobe_plan plan = {programs, program_of(trigger, programs),
				   probe_of(trigger)->library, find};
	return uprobes_visit(trigger, &plan, all, process);
}

static struct error *check(const struct trigger *trigger)
{
	return uprobes_placed(trigger) ? NULL
				       : probe_of(trigger)->explain_absence(trigger->event.name);
}

const struct event_source runtime_probe_source = {
	.choose = choose,
	.attach = attach,
	.visit = visit,
	.check = check,
	.release = uprobes_release,
};
