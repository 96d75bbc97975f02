// Records the calls of a native function, and hits of a USDT probe: uprobe:LIBRARY:FUNCTION,
// FUNCTION, usdt:[LIBRARY:]PROVIDER:NAME.

#include "base/alloc.h"
#include "base/text.h"
#include "capture/events/uprobes.h"
#include "runtime/messages.h"
#include "symbolizer/elf/usdt.h"

#define UPROBE "uprobe:"
#define USDT "usdt:"
#define MAX_SITES 128
#define IDENTIFIER "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// The parts of an event's name.
struct probe_name {
	char *library, *provider, *name; // the first two may be NULL
	char *text;			 // which they point into
};

static void cleanup_probe_name_clear(struct probe_name *probe)
{
	free(probe->text);
}

static struct probe_name split_name(const char *event)
{
	struct probe_name probe = {.text = xstrdup(event)};
	char *rest = probe.text;
	bool is_usdt = text_starts_with(event, USDT);
	if (is_usdt || text_starts_with(event, UPROBE))
		strsep(&rest, ":");
	// Two colons belong to a C++ name.
	char *colon = strchr(rest, ':');
	if (colon && colon[1] != ':' && (!is_usdt || colon != strrchr(rest, ':')))
		probe.library = strsep(&rest, ":");
	if (is_usdt && strchr(rest, ':'))
		probe.provider = strsep(&rest, ":");
	probe.name = rest;
	return probe;
}

// Class::method matches by the start of its mangled name, so with any parameters.
static char *mangle(const char *name, const char *qualifier)
{
	char *mangled = xasprintf("_ZN%s", qualifier);
	while (*name) {
		int length = (int)strcspn(name, ":");
		CLEANUP(free) char *before = mangled;
		mangled = xasprintf("%s%d%.*s%s", before, length, length, name,
				    name[length] ? "" : "E*");
		name += length + strspn(name + length, ":");
	}
	return mangled;
}

static struct error *find_functions(struct elf_file *elf, const char *name,
				    struct probe_site_vec *sites)
{
	struct elf_entries entries = {0};
	CLEANUP(free) char *method = mangle(name, ""), *const_method = mangle(name, "K");
	elf_find_entries(elf, strstr(name, "::") ? method : name, &entries);
	if (strstr(name, "::"))
		elf_find_entries(elf, const_method, &entries);
	VEC_FOREACH(address, &entries.addresses)
		VEC_PUSH(sites, {*address});
	VEC_FREE(&entries.addresses);
	if (entries.indirect)
		return error_hint(error_create("'%s' only picks one of several functions when the "
					       "library is loaded",
					       name),
				  "probe the one that runs here, such as __strlen_avx2 for strlen; "
				  "`-e cpu` shows its name "
				  "if the library's debug symbols are installed");
	// The kernel takes tens of milliseconds to remove each breakpoint.
	if (sites->count > MAX_SITES)
		return error_hint(error_create("'%s' matches too many functions", name),
				  "give more of the name");
	return NULL;
}

static void find_usdt(const struct elf_file *elf, const struct probe_name *wanted,
		      struct probe_site_vec *sites)
{
	size_t size = 0;
	CLEANUP(free) void *notes = usdt_load_notes(elf, &size);
	struct reader reader = reader_over(notes, size);
	for (struct usdt_probe probe; usdt_next(&reader, &probe);)
		if (text_equals(probe.provider, wanted->provider) &&
		    text_matches(probe.name, wanted->name))
			VEC_PUSH(sites, {probe.address, probe.semaphore});
}

static struct error *find(const struct trigger *trigger, const struct probed_file *file,
			  struct probe_site_vec *sites, UNUSED bool *incomplete)
{
	CLEANUP(probe_name_clear) struct probe_name probe = split_name(trigger->event.name);
	struct error *err = NULL;
	if (probe.provider)
		find_usdt(file->elf, &probe, sites);
	else
		err = find_functions(file->elf, probe.name, sites);
	if (err || sites->count || !probe.library)
		return err;
	return error_hint(error_create("there is no %s '%s'", probe.provider ? "probe" : "function",
				       probe.name),
			  "`%s %s` lists them", probe.provider ? "readelf -n" : "readelf -sW",
			  file->path);
}

static bool is_function_name(const char *name)
{
	while (text_starts_with(name += strspn(name, IDENTIFIER), "::"))
		name += strlen("::");
	return !*name;
}

static bool recognise(const char *name, struct event *event, UNUSED const char **canonical_name)
{
	*event = (struct event){.unit = UNIT_EVENTS, .period = 1};
	return text_starts_with(name, UPROBE) || text_starts_with(name, USDT) ||
	       is_function_name(name);
}

static void list(struct event_listing_vec *listings)
{
	const char *obstacle = probe_obstacle("uprobe");
	VEC_PUSH(listings,
		 {UPROBE "LIBRARY:FUNCTION",
		  "calls of a native function; also just `malloc` (sets a breakpoint)", obstacle});
	VEC_PUSH(listings,
		 {USDT "PROVIDER:NAME",
		  "hits of a static probe: " EXAMPLE_USDT_PROBE " (sets a breakpoint)", obstacle});
}

static struct error *choose(struct trigger *trigger, UNUSED const struct trigger_vec *all,
			    struct programs *programs)
{
	const char *name = trigger->event.name;
	CLEANUP(probe_name_clear) struct probe_name probe = split_name(name);
	if (!probe.name[0] || (probe.library && !probe.library[0]) ||
	    (text_starts_with(name, USDT) && !probe.provider))
		return error_hint(error_usage("'%s' is incomplete", name),
				  "write uprobe:LIBRARY:FUNCTION or usdt:PROVIDER:NAME");
	return probe_choose(trigger, "uprobe", programs->progs.on_probe);
}

static struct error *visit(struct trigger *trigger, struct programs *programs,
			   struct processes *all, struct process *process)
{
	CLEANUP(probe_name_clear) struct probe_name probe = split_name(trigger->event.name);
	struct uprobe_plan plan = {programs, programs->progs.on_probe, probe.library, find};
	return uprobes_visit(trigger, &plan, all, process);
}

static struct error *check(const struct trigger *trigger)
{
	if (uprobes_placed(trigger))
		return NULL;
	const char *name = trigger->event.name;
	CLEANUP(probe_name_clear) struct probe_name probe = split_name(name);
	if (is_function_name(name))
		return error_hint(
			error_usage("unknown event '%s', and the target has no such function",
				    name),
			"`smolder list` shows the events that work here; for a function that is "
			"loaded later, write uprobe:LIBRARY:%s",
			name);
	if (probe.library)
		return error_hint(error_create("cannot record '%s': the target has no file '%s'",
					       name, probe.library),
				  "/proc/PID/maps lists its files; one that it loads later needs "
				  "its whole path");
	if (probe.provider)
		return error_hint(
			error_create("cannot record '%s': no file of the target has this probe",
				     name),
			"`readelf -n FILE` lists a file's probes; some JDKs are built without any");
	return error_hint(error_create("cannot record '%s': the target has no such function", name),
			  "`readelf -sW FILE` lists a file's functions");
}

const struct event_source user_probe_source = {
	.recognise = recognise,
	.list = list,
	.choose = choose,
	.visit = visit,
	.check = check,
	.release = uprobes_release,
};
