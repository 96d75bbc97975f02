#include "capture/stacks/kernel_names.h"

#include "base/alloc.h"
#include "base/text.h"
#include "bpf/abi/messages.h"

#define KALLSYMS_PATH "/proc/kallsyms"

struct kallsyms_load {
	struct load load;
	struct kernel_names *names;
	struct kallsyms *symbols;
	struct error *failure;
};

static void read_symbols(struct load *load)
{
	struct kallsyms_load *own = (struct kallsyms_load *)load;
	own->failure = kallsyms_load(KALLSYMS_PATH, &own->symbols);
}

static void note_failure(struct kernel_names *names, struct error *err)
{
	if (err)
		names->failure = error_wrap(err, "kernel frames have no names");
}

static void finish_symbols(struct load *load)
{
	struct kallsyms_load *own = (struct kallsyms_load *)load;
	own->names->symbols = own->symbols;
	note_failure(own->names, own->failure);
}

void kernel_names_prepare(struct kernel_names *names)
{
	if (names->state != LOAD_NOT_STARTED)
		return;
	if (kernel_symbols_are_available(&names->asked)) {
		note_failure(names, kallsyms_check(KALLSYMS_PATH));
		names->asks = !names->failure;
		names->state = LOAD_DONE;
		return;
	}
	if (!loader_has_room(names->loader, LOAD_SYMBOLS))
		return;
	struct kallsyms_load *own = xmalloc(sizeof(*own));
	*own = (struct kallsyms_load){{.run = read_symbols, finish_symbols, &names->state}, names};
	loader_submit(names->loader, LOAD_SYMBOLS, &own->load);
}

static const char *find_name(struct kernel_names *names, uint64_t address)
{
	if (names->asks)
		return kernel_symbols_find(&names->asked, address);
	return names->symbols ? kallsyms_find(names->symbols, address) : NULL;
}

static bool is_tracing_machinery(const char *name)
{
	static const char *const prefixes[] = {"__traceiter_",	"__bpf_trace_",	  "bpf_trace_run",
					       "perf_trace_",	"trace_call_bpf", "trace_syscall_e",
					       "perf_syscall_e"};
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text_starts_with(name, prefixes[i]))
			return true;
	return false;
}

uint32_t kernel_names_stack(struct kernel_names *names, struct profile *profile,
			    const __u64 *addresses, size_t depth)
{
	kernel_names_prepare(names);
	names->came_late |= !loader_wait(names->loader, LOAD_SYMBOLS, &names->state);
	uint32_t frames[MAX_KERNEL_DEPTH];
	size_t count = 0, up_to_switch = 0;
	bool in_irq_work = false;
	for (size_t i = MIN(depth, MAX_KERNEL_DEPTH); i--;) {
		// All but the leaf are return addresses.
		const char *name = find_name(names, addresses[i] - (i > 0));
		if (name && is_tracing_machinery(name)) {
			// The self-interrupt is no part of the wait: see kernel/resume.h.
			count = in_irq_work && up_to_switch ? up_to_switch : count;
			break;
		}
		struct frame_text text = {.name = name ?: "[kernel]", .kind = FRAME_KERNEL};
		uint32_t frame = profile_add_frame_text(profile, &text);
		if (name || !count || frames[count - 1] != frame)
			frames[count++] = frame;
		if (name && (text_equals(name, "__schedule") || text_equals(name, "schedule_tail")))
			up_to_switch = count;
		in_irq_work |= name && strstr(name, "sysvec_irq_work");
	}
	return profile_add_stack(profile, frames, count);
}

void kernel_names_clear(struct kernel_names *names)
{
	kernel_symbols_clear(&names->asked);
	kallsyms_destroy(names->symbols);
	error_destroy(names->failure);
}
