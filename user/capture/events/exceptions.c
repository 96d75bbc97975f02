// Exceptions, counted as they fill in their stack traces.

#include "base/text.h"
#include "capture/events/uprobes.h"

static bool recognise(const char *name, struct event *event, const char **canonical_name)
{
	*event = (struct event){.unit = UNIT_EVENTS, .period = 1};
	*canonical_name = "exceptions";
	return text_equals(name, "exceptions") || text_equals(name, "exception");
}

static void list(struct event_listing_vec *listings)
{
	VEC_PUSH(listings, {"exceptions", "Java exceptions created, by class (sets a breakpoint)",
			    probe_obstacle("uprobe"), .needs_jvm = true});
}

static struct error *choose(struct trigger *trigger, UNUSED const struct trigger_vec *all,
			    struct programs *programs)
{
	return probe_choose(trigger, "uprobe", programs->progs.on_exception);
}

static struct error *find(UNUSED const struct trigger *trigger, const struct probed_file *file,
			  struct probe_site_vec *sites, UNUSED bool *incomplete)
{
	uint64_t address;
	if (!elf_find_export(file->elf, "JVM_FillInStackTrace", &address))
		return error_hint(error_create("there is no JVM_FillInStackTrace"),
				  "this event needs HotSpot");
	VEC_PUSH(sites, {address});
	return NULL;
}

static struct error *visit(struct trigger *trigger, struct programs *programs,
			   struct processes *all, struct process *process)
{
	struct uprobe_plan plan = {programs->progs.on_exception, "libjvm.so", find};
	return uprobes_visit(trigger, &plan, all, process);
}

const struct event_source exceptions_source = {
	.recognise = recognise,
	.list = list,
	.choose = choose,
	.visit = visit,
	.check = uprobes_check_jvm,
	.release = uprobes_release,
	.in_constructor = true,
};
