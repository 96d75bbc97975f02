#include "capture/hotplug.h"

static struct error *renew_events(struct resume *resume, const struct trigger_vec *triggers,
				  int cpu)
{
	struct error *err = resume ? resume_renew(resume, cpu) : NULL;
	VEC_FOREACH(trigger, triggers)
		if (trigger->sampler)
			err = err ?: sampler_renew(trigger->sampler, cpu);
	return err;
}

void hotplug_renew_cpus(struct sideband *sideband, struct resume *resume,
			const struct trigger_vec *triggers, struct profile *notes)
{
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		bool came_online = false;
		struct error *err = sideband_renew(sideband, cpu, &came_online);
		if (!err && came_online)
			err = renew_events(resume, triggers, cpu);
		if (err)
			profile_warn_of(
				notes,
				error_wrap(err, "CPU %d came online and is not sampled", cpu));
		else if (came_online)
			profile_warn(
				notes,
				"CPU %d came online, and its first seconds may have no samples",
				cpu);
	}
}
