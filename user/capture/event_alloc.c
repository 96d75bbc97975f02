// Bytes allocated on the Java heap. bpf/allocation.bpf.c says what the probes measure.

#include "base/text.h"
#include "capture/uprobes.h"

#define DEFAULT_INTERVAL_BYTES (512 << 10)

struct entry {
	const char *names[3]; // as the JDKs call it
	union probe_cookie cookie;
};

#define ARGUMENTS(probe_kind, klass, size) \
	{ \
		.kind = (probe_kind), .klass_argument = (klass), .size_argument = (size) \
	}

// Before 8u262 they were not given the object.
static const struct entry tracers[] = {
	{{"_ZN11AllocTracer27send_allocation_in_new_tlabEP5KlassP*",
	  "_ZN11AllocTracer33send_allocation_in_new_tlab_eventE11KlassHandleP*"},
	 ARGUMENTS(PROBE_TRACER, 0, 2)},
	{{"_ZN11AllocTracer28send_allocation_outside_tlabEP5KlassP*",
	  "_ZN11AllocTracer34send_allocation_outside_tlab_eventE11KlassHandleP*"},
	 ARGUMENTS(PROBE_TRACER, 0, 2)},
	{{"_ZN11AllocTracer33send_allocation_in_new_tlab_eventE11KlassHandlem*"},
	 ARGUMENTS(PROBE_TRACER, 0, 1)},
	{{"_ZN11AllocTracer34send_allocation_outside_tlab_eventE11KlassHandlem*"},
	 ARGUMENTS(PROBE_TRACER, 0, 1)},
};

static void find_tracers(struct elf_file *elf, struct probe_site_vec *sites)
{
	for (size_t i = 0; i < ARRAY_SIZE(tracers) && sites->count < 2; i++) {
		uint64_t address;
		for (const char *const *name = tracers[i].names; *name; name++) {
			if (elf_find_symbol(elf, *name, &address)) {
				VEC_PUSH(sites, {address, .cookie = tracers[i].cookie});
				break;
			}
		}
	}
}

static struct error *find(UNUSED const struct trigger *trigger, const struct probed_file *file,
			  struct probe_site_vec *sites, UNUSED bool *incomplete)
{
	find_tracers(file->elf, sites);
	return sites->count ? NULL
			    : error_hint(error_create("there are no symbols"),
					 "install the JDK's debug symbols");
}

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

static struct error *visit(struct trigger *trigger, struct programs *programs, struct tracees *all,
			   struct tracee *process)
{
	struct uprobe_plan plan = {programs->progs.on_allocation, "libjvm.so", find};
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
