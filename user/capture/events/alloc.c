// Bytes allocated on the Java heap. bpf/allocation.bpf.c says what the probes measure.

#include "base/text.h"
#include "capture/events/alloc_sites.h"

#define DEFAULT_INTERVAL_BYTES (512 << 10)

static bool recognise(const char *name, struct event *event, UNUSED const char **canonical_name)
{
	*event = (struct event){
		.unit = UNIT_BYTES, .period = DEFAULT_INTERVAL_BYTES, .weighted = true};
	return text_equals(name, "alloc");
}

static void list(struct event_listing_vec *listings)
{
	VEC_PUSH(listings,
		 {"alloc", "bytes allocated on the Java heap, by class (sets breakpoints)",
		  probe_obstacle("uprobe"), .needs_jvm = true});
}

static struct error *choose(struct trigger *trigger, UNUSED const struct trigger_vec *all,
			    struct programs *programs)
{
	return probe_choose(trigger, "uprobe", programs->progs.on_allocation);
}

static struct error *visit(struct trigger *trigger, struct programs *programs,
			   struct processes *all, struct process *process)
{
	struct uprobe_plan plan = {programs->progs.on_allocation, "libjvm.so", alloc_sites_find};
	return uprobes_visit(trigger, &plan, all, process);
}

const struct event_source alloc_source = {
	.recognise = recognise,
	.list = list,
	.choose = choose,
	.visit = visit,
	.check = uprobes_check_jvm,
	.release = uprobes_release,
};
