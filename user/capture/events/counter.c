// Records the kernel's software events and the processor's counters. It accepts the names that perf
// and libpfm4 use.

#include "base/alloc.h"
#include "base/text.h"
#include "capture/events/encoding.h"
#include "capture/events/trigger.h"

// libpfm4 has its own copy of <linux/perf_event.h>, which would clash with the kernel's.
#define __PERFMON_PERF_EVENT_H__
#include <perfmon/pfmlib_perf_event.h>

#define NO_COUNTERS "this machine exposes no such hardware counter (virtual machines seldom do)"
#define CACHE_READ_MISS(cache) \
	((cache) | PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name, 1
#define HARDWARE(name, period) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name, period
#define CACHE(name) PERF_TYPE_HW_CACHE, CACHE_READ_MISS(PERF_COUNT_HW_CACHE_##name), 10007

// The periods are primes, so that no loop falls into step with them.
static const struct counter {
	const char *name, *alias, *summary;
	uint32_t type;
	uint64_t config;
	uint64_t period;
} counters[] = {
	{"context-switches", "cs", "switches off a CPU", SOFTWARE(CONTEXT_SWITCHES)},
	{"page-faults", "faults", "page faults", SOFTWARE(PAGE_FAULTS)},
	{"minor-faults", "", "page faults served from memory", SOFTWARE(PAGE_FAULTS_MIN)},
	{"major-faults", "", "page faults that wait for a disk", SOFTWARE(PAGE_FAULTS_MAJ)},
	{"cpu-migrations", "migrations", "moves to another CPU", SOFTWARE(CPU_MIGRATIONS)},
	{"alignment-faults", "", "unaligned accesses that trap", SOFTWARE(ALIGNMENT_FAULTS)},
	{"emulation-faults", "", "instructions that the kernel emulates",
	 SOFTWARE(EMULATION_FAULTS)},
	{"cycles", "cpu-cycles", "processor cycles", HARDWARE(CPU_CYCLES, 10000019)},
	{"instructions", "", "instructions", HARDWARE(INSTRUCTIONS, 10000019)},
	{"branches", "branch-instructions", "branches", HARDWARE(BRANCH_INSTRUCTIONS, 1000003)},
	{"branch-misses", "branch-miss", "mispredicted branches", HARDWARE(BRANCH_MISSES, 10007)},
	{"cache-references", "", "last-level cache accesses", HARDWARE(CACHE_REFERENCES, 100003)},
	{"cache-misses", "cache-miss", "last-level cache misses", HARDWARE(CACHE_MISSES, 10007)},
	{"bus-cycles", "", "bus cycles", HARDWARE(BUS_CYCLES, 1000003)},
	{"ref-cycles", "", "cycles at the nominal frequency", HARDWARE(REF_CPU_CYCLES, 10000019)},
	{"stalled-cycles-frontend", "idle-cycles-frontend", "cycles with nothing to issue",
	 HARDWARE(STALLED_CYCLES_FRONTEND, 1000003)},
	{"stalled-cycles-backend", "idle-cycles-backend", "cycles with nothing to retire",
	 HARDWARE(STALLED_CYCLES_BACKEND, 1000003)},
	{"L1-dcache-load-misses", "", "level 1 data cache misses", CACHE(L1D)},
	{"L1-icache-load-misses", "", "level 1 instruction cache misses", CACHE(L1I)},
	{"LLC-load-misses", "", "last-level cache misses on loads", CACHE(LL)},
	{"dTLB-load-misses", "", "data TLB misses", CACHE(DTLB)},
	{"iTLB-load-misses", "", "instruction TLB misses", CACHE(ITLB)},
};

#define OTHER_PERIOD 100003

static struct perf_event_attr counter_attr(const struct counter *counter)
{
	return (struct perf_event_attr){
		.type = counter->type, .config = counter->config, .sample_period = counter->period};
}

// Accepts perf's rNNN, or a name from the processor's manual.
static bool encode_other(const char *name, struct perf_event_attr *attr)
{
	*attr = (struct perf_event_attr){.size = sizeof(*attr), .type = PERF_TYPE_RAW};
	if (name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")]) {
		attr->config = strtoull(name + 1, NULL, 16);
	} else {
		pfm_perf_encode_arg_t encoding = {.attr = attr, .size = sizeof(encoding)};
		if (pfm_initialize() != PFM_SUCCESS ||
		    pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
					      &encoding) != PFM_SUCCESS ||
		    attr->type == PERF_TYPE_TRACEPOINT)
			return false;
	}
	attr->sample_period = OTHER_PERIOD;
	return true;
}

bool counter_encode(const char *name, struct perf_event_attr *attr, const char **canonical_name)
{
	for (const struct counter *counter = counters; counter < counters + ARRAY_SIZE(counters);
	     counter++) {
		if (text_equals(name, counter->name) || text_equals(name, counter->alias)) {
			*attr = counter_attr(counter);
			*canonical_name = counter->name;
			return true;
		}
	}
	return encode_other(name, attr);
}

static bool recognise(const char *name, struct event *event, const char **canonical_name)
{
	struct perf_event_attr attr;
	if (!counter_encode(name, &attr, canonical_name))
		return false;
	*event = (struct event){.unit = UNIT_EVENTS, .period = attr.sample_period};
	return true;
}

static bool is_missing(const struct perf_event_attr *attr)
{
	int errnum = perf_event_probe(attr);
	return errnum == ENOENT || errnum == EOPNOTSUPP || errnum == ENODEV || errnum == EINVAL;
}

static void list(struct event_listing_vec *listings)
{
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		struct perf_event_attr attr = counter_attr(&counters[i]);
		VEC_PUSH(listings, {counters[i].name, counters[i].summary,
				    is_missing(&attr) ? NO_COUNTERS : NULL});
	}
}

static struct error *choose(struct trigger *trigger, UNUSED const struct trigger_vec *all,
			    struct programs *programs)
{
	struct perf_event_attr *attr = trigger->state = xcalloc(1, sizeof(*attr));
	const char *name = trigger->event.name;
	if (!counter_encode(name, attr, &name) || is_missing(attr))
		return error_hint(error_create("cannot sample '%s': " NO_COUNTERS, name),
				  "`smolder list` shows the events that work here");
	attr->disabled = 1;
	attr->freq = trigger->frequency != 0;
	attr->sample_period = trigger->frequency ?: trigger->event.period; // or sample_freq
	if (attr->freq)
		trigger->event.period = 0;
	bpf_program__set_autoload(programs->progs.on_perf_event, true);
	return NULL;
}

static struct error *attach(struct trigger *trigger, struct programs *programs)
{
	struct error *err = trigger_attach_perf(trigger, programs, trigger->state);
	if (err && err->errnum == EINVAL && trigger->frequency)
		return error_hint(err, "keep -F at or below kernel.perf_event_max_sample_rate");
	return err;
}

const struct event_source counter_source = {
	.recognise = recognise,
	.list = list,
	.choose = choose,
	.attach = attach,
};
